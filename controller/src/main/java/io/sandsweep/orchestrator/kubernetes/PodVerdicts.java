package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.model.Mode;
import io.sandsweep.model.Subject;
import io.sandsweep.model.Volume;
import io.sandsweep.model.text.StepText;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.orchestrator.kubernetes.api.ListedPods;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.orchestrator.kubernetes.csi.CsiPaths;
import io.sandsweep.orchestrator.kubernetes.kubelet.InTreeBinds;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodObstacles;
import io.sandsweep.orchestrator.kubernetes.kubelet.SeenRecords;
import io.sandsweep.sandbox.Endangered;
import io.sandsweep.sandbox.Obstacles;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Deletion;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Uuids;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The standing of each pod on the node, given one answer from the API. Pure. */
final class PodVerdicts implements Desired.Known {
  private static final String NAME = "name";
  private static final String DELETION = "deletion";

  private final String nodeName;
  private final NodeFacts node;
  private final Survey survey;
  private final Map<String, PodFacts> byUid = new LinkedHashMap<>();
  private final Map<String, PodFacts> mirrors = new HashMap<>();
  private final Map<String, PodFacts> unconfirmedMirrors = new HashMap<>();
  private final Map<String, Sandbox> surveyed = new HashMap<>();

  /** The only ids whose pods are sure to be among those given. Null if the list was complete. */
  private final @Nullable Set<String> covered;

  private final boolean anyPending;
  private final boolean anyPendingWithClaims;

  // Volumes, as the Node's volumesInUse spells them. Empty if that is.
  private final Set<String> mountedHere = new HashSet<>();
  private final List<String> unusedVolumes;
  private final PodDisposal disposal;
  private final Function<ClaimedVolumes.Key, Optional<String>> claimedRecords;

  private PodVerdicts(
      String nodeName,
      NodeFacts node,
      Collection<PodFacts> pods,
      @Nullable Set<String> covered,
      Survey survey,
      Function<ClaimedVolumes.Key, Optional<String>> claimedRecords) {
    this.covered = covered;
    this.claimedRecords = claimedRecords;
    survey.sandboxes().forEach(sandbox -> surveyed.put(sandbox.id(), sandbox));
    this.nodeName = nodeName;
    this.node = node;
    this.survey = survey;
    for (PodFacts pod : pods) {
      byUid.put(pod.uid(), pod);
      PodFacts.Mirror mirror = pod.mirror();
      if (mirror != null) {
        (mirror.confirmed() ? mirrors : unconfirmedMirrors).put(mirror.staticId(), pod);
      }
    }
    List<PodFacts> pending =
        pods.stream()
            .filter(pod -> pod.phase().equals("Pending") && pod.deletion() == null)
            .filter(pod -> pod.mirror() == null || pod.mirror().confirmed())
            .toList();
    anyPending = covered != null || !pending.isEmpty();
    anyPendingWithClaims = covered != null || pending.stream().anyMatch(PodFacts::hasClaims);
    var mountedByAWantedPod = new HashSet<String>();
    for (Sandbox sandbox :
        node.volumesInUse().isEmpty() ? List.<Sandbox>of() : survey.sandboxes()) {
      List<String> volumes = sandbox.volumes().stream().map(NodeFacts::uniqueName).toList();
      PodFacts pod = byUid.get(sandbox.id());
      mountedHere.addAll(volumes);
      if (pod != null && !pod.isFinished() && pod.deletion() == null) {
        mountedByAWantedPod.addAll(volumes);
      }
    }
    unusedVolumes =
        node.volumesInUse().stream().filter(name -> !mountedHere.contains(name)).sorted().toList();
    disposal = new PodDisposal(node, mountedByAWantedPod);
  }

  /**
   * Unknown unless the answer is about this very node: a wrong name gives an empty list, no error.
   */
  static Desired of(
      String nodeName,
      @Nullable NodeFacts node,
      Collection<PodFacts> pods,
      @Nullable Set<String> covered,
      Survey survey,
      Function<ClaimedVolumes.Key, Optional<String>> claimedRecords) {
    if (node == null) {
      return new Desired.Unknown(UnknownText.noSuchNode(nodeName));
    }
    if (!node.bootId().equals(survey.bootId())) {
      return new Desired.Unknown(UnknownText.anotherBoot(nodeName, node.bootId(), survey.bootId()));
    }
    Set<String> running =
        pods.stream()
            .filter(pod -> pod.phase().equals("Running") && pod.deletion() == null)
            .flatMap(PodFacts::ids)
            .collect(Collectors.toSet());
    if (!running.isEmpty()
        && survey.sandboxes().stream()
            .noneMatch(sandbox -> !sandbox.roots().isEmpty() && running.contains(sandbox.id()))) {
      return new Desired.Unknown(UnknownText.noPodIsHere());
    }
    return new PodVerdicts(nodeName, node, pods, covered, survey, claimedRecords);
  }

  @Override
  public Verdict judge(Question question) {
    String id = question.sandbox().id();
    PodFacts mirror = mirrors.get(id);
    if (mirror != null) {
      // A mirror's phase and deletion say nothing: the manifest on the node decides.
      return new Verdict.Wanted(
          mirror.name(),
          VerdictText.staticPod(),
          Map.of(NAME, mirror.name(), Verdict.REUSABLE_ID, "static"),
          null);
    }
    PodFacts pod = byUid.get(id);
    return pod == null ? unlisted(question) : listed(pod, question);
  }

  private Verdict listed(PodFacts pod, Question question) {
    Instant deletion = deletion(pod, question);
    var noted = new HashMap<>(SeenRecords.facts(question.remembered(), question.sandbox()));
    noted.putAll(LastBoot.fact(question, survey));
    noted.put(NAME, pod.name());
    if (deletion != null && !deletion.equals(pod.deletion())) {
      noted.put(DELETION, String.valueOf(deletion.toEpochMilli()));
    }
    Map<String, String> facts = Map.copyOf(noted);
    boolean deleted = deletion != null && !question.now().isBefore(deletion);
    // Before 1.27 a deleted pod keeps its phase, though its containers have ended.
    boolean hasShutDown = deletion != null && pod.containers() == PodFacts.Containers.ENDED;
    if (!deleted && !hasShutDown && !pod.isFinished()) {
      String reason =
          deletion == null
              ? VerdictText.podPhase(pod.phase())
              : VerdictText.shuttingDown(Duration.between(question.now(), deletion));
      return new Verdict.Wanted(pod.name(), reason, facts, deletion);
    }
    String ending =
        deletion != null && deleted
            ? VerdictText.pastItsGracePeriod(Duration.between(deletion, question.now()))
            : pod.isFinished() ? VerdictText.podPhase(pod.phase()) : VerdictText.deleted();
    String reason = VerdictText.withContainers(ending, pod.containerRuns());
    return new Verdict.Over(
        pod.name(),
        reason,
        facts,
        true,
        pod.containerRuns(),
        disposal.of(question, LastBoot.hasRebooted(facts, survey)),
        keptMounts(question),
        Endangered.NONE,
        obstacles(question, facts));
  }

  private Obstacles obstacles(Question question, Map<String, String> facts) {
    Sandbox pod = question.sandbox();
    return new PodObstacles(pod, survey, question.parts(), file -> recover(pod, file, facts))
        .find();
  }

  private Optional<Obstacles.LostRecord> recover(
      Sandbox pod, HostPath file, Map<String, String> facts) {
    String volume = file.parent().name().toString();
    return SeenRecords.contentOf(volume, facts)
        .map(content -> new Obstacles.LostRecord(file, content, StepText.recordSeenEarlier()))
        .or(
            () ->
                claimedRecords
                    .apply(new ClaimedVolumes.Key(pod.id(), volume))
                    .map(
                        content ->
                            new Obstacles.LostRecord(file, content, StepText.recordOfTheApi())));
  }

  /**
   * The API dates the end of a grace period by its own clock. If this node's is behind, the period
   * still ends no later than its whole length after sandsweep first saw it.
   */
  private static @Nullable Instant deletion(PodFacts pod, Question question) {
    if (pod.deletion() == null || pod.gracePeriod() == null) {
      return pod.deletion();
    }
    Instant latest = question.now().plus(pod.gracePeriod()).truncatedTo(ChronoUnit.MILLIS);
    String noted = question.remembered().getOrDefault(DELETION, "");
    Instant earlier =
        noted.matches("\\d{1,15}") ? Instant.ofEpochMilli(Long.parseLong(noted)) : latest;
    return Collections.min(List.of(pod.deletion(), latest, earlier));
  }

  private Verdict unlisted(Question question) {
    Sandbox sandbox = question.sandbox();
    var noted = new HashMap<>(question.remembered());
    noted.keySet().retainAll(Set.of(NAME, Verdict.REUSABLE_ID));
    noted.putAll(SeenRecords.facts(question.remembered(), sandbox));
    noted.putAll(LastBoot.fact(question, survey));
    Map<String, String> facts = Map.copyOf(noted);
    String name = facts.getOrDefault(NAME, sandbox.name());
    if (covered != null && !covered.contains(sandbox.id())) {
      return new Verdict.Unknown(name, VerdictText.tooManyPods(ListedPods.MAX_PODS), facts);
    }
    // The API gives every pod a UUID. Any other id came from a manifest, or is no pod's at all.
    // A manifest can set a UUID too, but the kubelet always ends the pod's name with the node's.
    boolean mayBeStatic =
        !Uuids.isUuid(sandbox.id())
            || facts.containsKey(Verdict.REUSABLE_ID)
            || (!facts.containsKey(NAME) && sandbox.name().endsWith("-" + nodeName));
    if (mayBeStatic && !question.named()) {
      return new Verdict.Unknown(name, VerdictText.mayBeStatic(), facts, true);
    }
    PodFacts claimant = unconfirmedMirrors.get(sandbox.id());
    if (claimant != null && !question.named()) {
      return new Verdict.Unknown(name, VerdictText.unconfirmedMirror(claimant.name()), facts, true);
    }
    String reason = mayBeStatic ? VerdictText.namedByAnOperator() : VerdictText.notInTheApi();
    // The kubelet keeps a pod's cgroup for as long as it works on the pod's volumes.
    Obstacles obstacles = sandbox.cgroups().isEmpty() ? Obstacles.NONE : obstacles(question, facts);
    return new Verdict.Over(
        name,
        reason,
        facts,
        false,
        false,
        disposal.of(question, LastBoot.hasRebooted(facts, survey)),
        keptMounts(question),
        Endangered.NONE,
        obstacles);
  }

  private Set<HostPath> keptMounts(Question question) {
    return question.named() ? Set.of() : InTreeBinds.of(question.sandbox(), survey);
  }

  /**
   * The kubelet stages a volume, and the runtime makes its mounts, before anything names the pod.
   */
  @Override
  public boolean mayBeStarting(Symptom symptom) {
    return switch (symptom.cause().reason()) {
      case ORPHANED_STAGING, VOLUME_NOT_RELEASED -> anyPendingWithClaims;
      case LEAKED_NETWORK_NAMESPACE, LEAKED_RUNTIME_MOUNT ->
          symptom.sandbox() == null && anyPending;
      default -> false;
    };
  }

  @Override
  public List<Deletion> deletions() {
    var deletions = new ArrayList<Deletion>();
    for (PodFacts pod : byUid.values()) {
      if (pod.deletion() != null) {
        deletions.add(
            new Deletion(
                new Subject(pod.uid(), pod.name(), true), pod.deletion(), pod.gracePeriod()));
      }
    }
    return deletions;
  }

  @Override
  public List<Symptom> whyListed(Desired.LateWorkload late, Inquiry inquiry) {
    PodFacts pod = byUid.get(late.id());
    return pod == null
        ? List.of()
        : new OverdueCauses(
                pod,
                node,
                late,
                surveyed.get(late.id()),
                survey.mounts().getOrDefault(late.id(), List.of()),
                unusedVolumes)
            .all(inquiry);
  }

  @Override
  public List<Subject> starting() {
    return byUid.values().stream()
        .filter(
            pod ->
                pod.phase().equals("Pending")
                    && pod.deletion() == null
                    && pod.containers() == PodFacts.Containers.NOT_STARTED)
        .filter(pod -> surveyed.containsKey(pod.uid()))
        .map(pod -> new Subject(pod.uid(), pod.name(), true))
        .toList();
  }

  @Override
  public boolean isAcknowledged(Symptom symptom) {
    PodFacts pod = byUid.get(symptom.sandbox());
    return pod != null && !pod.isEnding() && pod.acknowledged().contains(symptom.cause().reason());
  }

  @Override
  public List<Volume> attachedVolumes() {
    return node.volumesInUse().stream()
        .sorted()
        .flatMap(name -> CsiPaths.volumeNamed(name).stream())
        .toList();
  }

  @Override
  public Optional<Mode> mode() {
    return node.mode();
  }

  @Override
  public List<Sandbox> traceless(Instant now) {
    return byUid.values().stream()
        .filter(
            pod ->
                pod.isPastDeletion(now) && pod.mirror() == null && !surveyed.containsKey(pod.uid()))
        .map(pod -> new Sandbox(pod.uid(), pod.name(), List.of(), List.of(), List.of(), Map.of()))
        .toList();
  }
}
