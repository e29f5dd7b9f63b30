package io.sandsweep.reconcile.observe;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.MountPropagation;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.StorageServices;
import io.sandsweep.reconcile.observe.MountIndex.Family;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds who holds the mounts of some sandboxes. It reads every descriptor on the node. */
public final class HolderFinder {
  private static final int COPIES_NAMED = 20;

  private record Copy(Mount mount, Namespaces.Namespace in) {}

  private final Survey survey;
  private final Namespaces namespaces;
  private final MountIndex index;

  private HolderFinder(Survey survey, Namespaces namespaces) {
    this.survey = survey;
    this.namespaces = namespaces;
    this.index = new MountIndex(survey, namespaces);
  }

  /** For each mount, the holders of it or of any copy of it. */
  public static Map<Mount, List<Holder>> of(
      List<Sandbox> sandboxes, Survey survey, NamespaceCache cache) throws IOException {
    return cache.search(
        cache.filterFor(survey, sandboxes),
        namespaces -> new HolderFinder(survey, namespaces).holders(sandboxes));
  }

  private Map<Mount, List<Holder>> holders(List<Sandbox> sandboxes) throws IOException {
    Set<String> ids = sandboxes.stream().map(Sandbox::id).collect(Collectors.toSet());
    HolderSearch.Result<Family> found =
        HolderSearch.run(
            namespaces,
            HolderSearch.Depth.EVERYTHING,
            HolderSearch.Targets.byMount(
                mount ->
                    index.familiesOf(mount).stream()
                        .filter(family -> ids.contains(family.id()))
                        .toList()));
    var holders = new HashMap<Mount, List<Holder>>();
    Map<Family, List<Copy>> copies = copiesElsewhere(ids);
    var propagation = new MountPropagation(namespaces);
    for (Sandbox sandbox : sandboxes) {
      for (Mount mount : survey.mountsOf(sandbox)) {
        survey
            .table()
            .anchorOf(mount)
            .map(anchor -> new Family(sandbox.id(), anchor))
            .map(
                family ->
                    Stream.concat(
                            found.of(family).stream(),
                            outliving(mount, copies.getOrDefault(family, List.of()), propagation))
                        .sorted(Comparator.comparing(holder -> !holder.how().makesBusy()))
                        .toList())
            .filter(any -> !any.isEmpty())
            .ifPresent(any -> holders.put(mount, any));
      }
    }
    var services = new StorageServices(survey.table());
    for (var held : holders.entrySet()) {
      held.setValue(services.identify(held.getValue()));
    }
    return holders;
  }

  /** Of a stack, one layer for each namespace. */
  private Map<Family, List<Copy>> copiesElsewhere(Set<String> ids) {
    var copies = new HashMap<Family, List<Copy>>();
    for (Namespaces.Namespace namespace : namespaces.others()) {
      var seen = new HashSet<Family>();
      for (Mount mount : namespace.table().mounts()) {
        for (Family family : index.familiesOf(mount)) {
          if (ids.contains(family.id()) && seen.add(family)) {
            copies
                .computeIfAbsent(family, key -> new ArrayList<>())
                .add(new Copy(mount, namespace));
          }
        }
      }
    }
    return copies;
  }

  private Stream<Holder> outliving(
      Mount original, List<Copy> copies, MountPropagation propagation) {
    // What is mounted on a mount of the sandbox shares that one's fate.
    if (survey
        .table()
        .parentOf(original)
        .filter(it -> !index.familiesOf(it).isEmpty())
        .isPresent()) {
      return Stream.empty();
    }
    return copies.stream()
        .filter(copy -> propagation.isPrivate(copy.mount, copy.in.table(), original))
        .limit(COPIES_NAMED)
        .map(copy -> Holder.ofCopy(copy.mount, copy.in));
  }
}
