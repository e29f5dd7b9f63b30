package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.cgroup.DyingCgroups;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.StorageServices;
import io.sandsweep.model.NodeCause;
import io.sandsweep.model.NodeCounts;
import io.sandsweep.model.Place;
import io.sandsweep.model.Stage;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.reconcile.observe.NamespaceCache;
import io.sandsweep.reconcile.observe.PinnedMounts;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Concerns;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Lead;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Looks for what is wrong on the node and is not sandsweep's to change. It only reads, on a host
 * thread, enters no mount, and on a healthy node searches no descriptors.
 *
 * @param over the sandboxes that are ending or gone
 * @param unmounted those of them that have no mount left, or a volume that is not mounted
 * @param suspects those of the latter for which namespaces without a process are worth looking for
 * @param deleted the sandboxes that have been deleted, and are still listed
 * @param doubts why the orchestrator cannot say whether a sandbox is over, by id
 * @param hasLasted whether a symptom will be reported, and so is worth a search for its holders
 * @param isReported whether the last audit has reported a symptom already
 */
public record Audit(
    Layout layout,
    Survey survey,
    Set<String> over,
    Set<String> unmounted,
    Set<String> suspects,
    Set<String> deleted,
    Map<String, String> doubts,
    Concerns concerns,
    Predicate<Symptom> hasLasted,
    Predicate<Symptom> isReported) {
  public record Result(List<Symptom> symptoms, NodeCounts counts) {
    public Result plus(Stream<Symptom> more) {
      return new Result(Stream.concat(symptoms.stream(), more).toList(), counts);
    }

    public boolean blamesADriver(Predicate<Symptom> hasLasted) {
      return symptoms.stream()
          .anyMatch(
              it ->
                  it.cause().stage() == Stage.UNSTAGE
                      && it.place().driver().isPresent()
                      && hasLasted.test(it));
    }
  }

  /** To be made on the controller's thread, and run on a host thread. */
  public static Audit of(
      Layout layout,
      Survey survey,
      Collection<SandboxState> sandboxes,
      Desired.Known known,
      Predicate<Symptom> hasLasted,
      Predicate<Symptom> isReported) {
    var over = new HashSet<String>();
    var ending = new HashSet<String>();
    var unmounted = new HashSet<String>();
    var suspects = new HashSet<String>();
    var doubts = new HashMap<String, String>();
    for (SandboxState state : sandboxes) {
      if (state.desired() != null && state.verdict() instanceof Verdict.Unknown unknown) {
        doubts.put(state.id(), unknown.reason());
      }
      if (state.isOver()) {
        over.add(state.id());
        if (state.subject().listed()) {
          ending.add(state.id());
        }
        // A copy needs its mount point, which the orchestrator removes when all goes well.
        Set<HostPath> mounted =
            state.mounts().stream().map(Mount::point).collect(Collectors.toSet());
        if (state.assessment().parts().stream()
            .anyMatch(
                part ->
                    part.volume() != null
                        && part.content() == null
                        && !mounted.contains(part.path()))) {
          suspects.add(state.id());
        }
        if (mounted.isEmpty() || suspects.contains(state.id())) {
          unmounted.add(state.id());
        }
      }
    }
    return new Audit(
        layout,
        survey,
        over,
        unmounted,
        suspects,
        known.deletions().stream().map(it -> it.subject().id()).collect(Collectors.toSet()),
        doubts,
        new Concerns(ending, known.attachedVolumes()),
        hasLasted,
        isReported);
  }

  public Result run(NamespaceCache cache) throws IOException {
    Optional<HostPath> cgroupRoot = layout.cgroupRoot();
    DyingCgroups cgroups =
        cgroupRoot.isPresent() ? DyingCgroups.under(cgroupRoot.get()) : DyingCgroups.NONE;
    var counts =
        new NodeCounts(survey.table().mounts().size(), MountTable.limit(), cgroups.dying());
    Set<String> live =
        survey.sandboxes().stream()
            .map(Sandbox::id)
            .filter(id -> !over.contains(id))
            .collect(Collectors.toSet());

    var symptoms = new ArrayList<>(layout.symptoms(survey));
    symptoms.addAll(layout.investigate(survey, concerns));
    symptoms.removeIf(symptom -> symptom.excusedBy().stream().anyMatch(live::contains));
    removeConsequences(symptoms);
    symptoms.addAll(new DoubtfulSandboxes(layout, survey, doubts).symptoms());
    symptoms.addAll(new BrokenMounts(layout, survey).among(live));
    symptoms.addAll(new ReadOnlyMounts(layout, survey).among(live));
    symptoms.addAll(new MountStacks(survey, over).find(counts));
    symptoms.addAll(KernelTables.symptoms(counts, cgroupRoot, cgroups));
    var services = new StorageServices(survey.table());
    var all = new ArrayList<Symptom>();
    for (Symptom symptom : withHolders(LeakSummary.of(symptoms, concerns.ending()), cache)) {
      all.add(symptom.heldBy(services.identify(symptom.holders())));
    }
    return new Result(all, counts);
  }

  /**
   * Drops what may only wait for a deleted sandbox, which gets a diagnosis of its own if it stays.
   * What has been reported already is older than that wait, and dropping it would be an all-clear.
   */
  private void removeConsequences(List<Symptom> symptoms) {
    Predicate<Symptom> mayBeWaiting =
        it ->
            it.cause().stage() == Stage.UNSTAGE
                && it.excusedBy().stream().anyMatch(deleted::contains);
    // Nothing ties a network namespace to its pod, but a pod has only one.
    Predicate<Symptom> isANetwork = it -> it.cause() instanceof NodeCause.NetworkNamespaceLeft;
    long stopping =
        survey.sandboxes().stream()
            .filter(it -> deleted.contains(it.id()) && !it.cgroups().isEmpty())
            .count();
    if (symptoms.stream().filter(isANetwork).count() <= stopping) {
      mayBeWaiting = mayBeWaiting.or(isANetwork);
    }
    symptoms.removeIf(mayBeWaiting.and(isReported.negate()));
  }

  private List<Symptom> withHolders(List<Symptom> symptoms, NamespaceCache cache)
      throws IOException {
    List<Lead> leads =
        symptoms.stream().filter(hasLasted).flatMap(it -> Stream.ofNullable(it.lead())).toList();
    if (leads.isEmpty() && unmounted.isEmpty()) {
      return symptoms;
    }
    MountFilter filter =
        cache.filterFor(
            survey, survey.sandboxes().stream().filter(it -> unmounted.contains(it.id())).toList());
    leads.forEach(lead -> LeadSearch.addTo(filter, lead));
    Namespaces namespaces =
        leads.isEmpty() && suspects.isEmpty() ? cache.inhabited(filter) : cache.all(filter);
    var search = new LeadSearch(leads, namespaces);
    var all = new ArrayList<Symptom>();
    for (Symptom symptom : symptoms) {
      Lead lead = symptom.lead();
      all.add(
          lead == null || !hasLasted.test(symptom)
              ? symptom
              : symptom.heldBy(
                  Stream.concat(search.holdersOf(lead).stream(), symptom.holders().stream())
                      .toList()));
    }
    var pins = new PinnedMounts(survey, namespaces);
    for (Sandbox sandbox : survey.sandboxes()) {
      if (unmounted.contains(sandbox.id())) {
        pins.of(sandbox).forEach((path, by) -> pinned(sandbox, path, by).ifPresent(all::add));
      }
    }
    return all;
  }

  /** A copy of a token's tmpfs pins no device, and so blocks nothing. */
  private Optional<Symptom> pinned(Sandbox sandbox, HostPath path, List<Holder> holders) {
    return Optional.of(layout.placeOf(path, sandbox.volumes()))
        .filter(place -> place.kind() != Place.Kind.KUBELET_VOLUME)
        .map(
            place ->
                Symptom.of(new TeardownCause.MountPinned(), place)
                    .heldBy(holders)
                    .about(sandbox.id()));
  }
}
