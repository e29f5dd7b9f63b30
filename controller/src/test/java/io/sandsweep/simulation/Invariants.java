package io.sandsweep.simulation;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.Action;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Reason;
import io.sandsweep.reconcile.Environment;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.execute.Attempt;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Risks;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.status.NodeStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The promises, checked against what the controller was told and what it then did. It never looks
 * at the controller's own state, so it cannot share a mistake with it.
 */
final class Invariants {
  private static final long LIFETIME = Duration.ofSeconds(30).toNanos();
  private static final long HUNG_AFTER = Duration.ofSeconds(2).toNanos();

  /** {@code began} is a stamp. */
  record Read(ModelApi.State answer, long began, long beganAtNanos) {}

  /** What stood behind an attempt when it began. */
  record Grounds(Read read, long inspectedAt) {}

  /** What one process has been told of one pod. All are stamps, unless they say otherwise. */
  private static final class Seen {
    /** A watch event, or a survey in which the pod had grown. */
    long doubted;

    long blocked;
    long attemptEnded;
    long surveyedSinceAttempt;
    long unusedAtNanos = Long.MIN_VALUE / 2;
    Set<Integer> mounts;
    boolean cgroup;
    boolean kept;
    Risks risks = Risks.NONE;
    long alarmedAtNanos = Long.MIN_VALUE / 2;

    /** Whether its last attempt was a removal. */
    boolean removing;

    Attempt attempt;
    long attemptBeganAt;
  }

  private record Owed(String id, Reason reason) {}

  private final Simulation world;
  private final Timeline timeline;

  // Of the process that runs now.
  private final Map<String, Seen> seen = new HashMap<>();
  private final Set<String> inFlight = new HashSet<>();
  private final List<Request> requests = new ArrayList<>();
  private final Map<Owed, Long> owed = new HashMap<>();

  /** For how many checks in a row each overdue pod has had no finding. */
  private final Map<String, Integer> unreported = new HashMap<>();

  /** The overdue pods that have had a finding, which must not lapse. */
  private final Set<String> reported = new HashSet<>();

  private Read read;

  /** The same, kept while nothing can be known. */
  private Read lastRead;

  private double readTokens;
  private long tokensCountedAt;
  private long startedAt;
  private long inquiresAgainAt;
  private int wakeUps;

  /** The pods whose scratch space sandsweep itself has uncovered. */
  private final Set<String> uncovered = new HashSet<>();

  final Map<String, Integer> calls = new HashMap<>();
  int reads;
  int attempts;
  int failures;
  int teardowns;

  Invariants(Simulation world) {
    this.world = world;
    this.timeline = world.timeline;
  }

  void processStarts() {
    seen.clear();
    inFlight.clear();
    requests.clear();
    owed.clear();
    reported.clear();
    unreported.clear();
    world.reports.notices.clear();
    world.reports.retries = 0;
    read = null;
    lastRead = null;
    readTokens = 10;
    startedAt = timeline.nanos();
    tokensCountedAt = startedAt;
    wakeUps = 0;
  }

  private Seen of(String id) {
    return seen.computeIfAbsent(id, key -> new Seen());
  }

  private static void require(boolean holds, String promise) {
    if (!holds) {
      throw new AssertionError(promise);
    }
  }

  // What the controller is told.

  void callBegins(String kind) {
    require(inFlight.add(kind), "two calls of one kind are in flight");
    calls.merge(kind, 1, Integer::sum);
  }

  void callEnds(String kind) {
    inFlight.remove(kind);
  }

  void woken() {
    wakeUps++;
  }

  void watchEvent(String id) {
    timeline.note("watch event:", id);
    of(id).doubted = timeline.stamp();
    woken();
  }

  void alarmed(String id) {
    timeline.note("may be ending:", id);
    // A pod that no survey has shown has no marker yet, and is later judged by the API's word.
    if (of(id).mounts != null) {
      of(id).alarmedAtNanos = timeline.nanos();
    }
  }

  void blinded() {
    timeline.note("a look failed");
    read = null;
  }

  /** The next one comes ten seconds later, and a first finding waits for it. */
  void inquiryFailed() {
    inquiresAgainAt = timeline.nanos() + Duration.ofSeconds(10).toNanos();
  }

  void requested(Request request) {
    requests.add(request);
    wakeUps += 2 * world.node.pods.size();
  }

  void answered(Request request) {
    requests.remove(request);
  }

  void surveyed(Environment.SurveyResult result, long began) {
    timeline.note("surveyed");
    for (Sandbox sandbox : result.survey().sandboxes()) {
      Seen pod = of(sandbox.id());
      Set<Integer> mounts =
          result.survey().mountsOf(sandbox).stream().map(Mount::id).collect(Collectors.toSet());
      boolean cgroup = !sandbox.cgroups().isEmpty();
      if (pod.mounts == null || !pod.mounts.containsAll(mounts) || (cgroup && !pod.cgroup)) {
        pod.doubted = timeline.stamp();
      }
      wakeUps += mounts.equals(pod.mounts) && cgroup == pod.cgroup ? 0 : 1;
      pod.mounts = mounts;
      pod.cgroup = cgroup;
      pod.risks = sandbox.risks();
      pod.kept = result.notes().kept().stream().anyMatch(mark -> mark.id().equals(sandbox.id()));
      if (began > pod.attemptEnded && pod.surveyedSinceAttempt < pod.attemptEnded) {
        pod.surveyedSinceAttempt = timeline.stamp();
      }
    }
  }

  long readBegins() {
    timeline.note("a read begins");
    reads++;
    readTokens = Math.min(10, readTokens + (timeline.nanos() - tokensCountedAt) / 1e9) - 1;
    tokensCountedAt = timeline.nanos();
    require(readTokens > -1e-6, "reads come faster than their rate limit");
    return timeline.stamp();
  }

  void read(Read answer) {
    timeline.note("a read ends");
    read = answer;
    lastRead = answer;
  }

  void inspected(ModelPod pod) {
    timeline.note("inspected", pod, pod.isInUse() ? "in use" : "unused");
    if (!pod.isInUse()) {
      of(pod.id).unusedAtNanos = timeline.nanos();
    }
  }

  void blocked(String id) {
    of(id).blocked = timeline.stamp();
  }

  // What the controller does.

  Grounds attemptBegins(ModelPod pod, Attempt attempt) {
    List<Step> steps = attempt.permit().steps();
    timeline.note("an attempt begins:", pod, steps.stream().map(Step::action).toList());
    attempts++;
    Seen own = of(pod.id);
    require(
        own.attempt == null || timeline.nanos() - own.attemptBeganAt > HUNG_AFTER,
        "two attempts at one sandbox");
    require(read != null, "an attempt without a read");

    boolean escalates = steps.stream().anyMatch(step -> step.action().escalates());
    boolean removes = steps.stream().anyMatch(Step.RemoveDirectory.class::isInstance);
    boolean onlyCgroups = steps.stream().allMatch(Step.RemoveCgroup.class::isInstance);
    boolean retriesARemoval = own.removing && removes;
    if (escalates || (removes && !retriesARemoval) || world.api.lastHeard().isEmpty()) {
      require(
          read.began > own.surveyedSinceAttempt && read.began > own.attemptEnded,
          "a read was reused where it may not be");
    }
    require(
        onlyCgroups || read.began > own.blocked,
        "a read was reused after a guard had blocked the sandbox");
    own.removing = removes;
    own.attempt = attempt;
    own.attemptBeganAt = timeline.nanos();
    double allowed =
        100 + (timeline.nanos() - startedAt) / 1e8 + wakeUps + 4 * world.node.pods.size();
    require(world.reports.retries <= allowed, "retries come faster than their rate limit");
    return new Grounds(read, own.unusedAtNanos);
  }

  void attemptEnds(ModelPod pod, Attempt attempt) {
    timeline.note("an attempt ends:", pod, attempt.isCancelled() ? "cancelled" : "");
    Seen own = of(pod.id);
    if (attempt.equals(own.attempt)) {
      own.attempt = null;
      own.attemptEnded = timeline.stamp();
    }
  }

  void beforeStep(ModelPod pod, Step step, Attempt attempt, Grounds grounds) {
    timeline.note("step:", pod, step.action(), step.path());
    requireOver(pod, grounds.read, step instanceof Step.RemoveDirectory);
    require(timeline.nanos() - grounds.read.beganAtNanos <= LIFETIME, "a step on an old read");
    require(
        step instanceof Step.Kill
            || step instanceof Step.Cover
            || timeline.nanos() - grounds.inspectedAt <= LIFETIME,
        "a step without a recent inspection that found the sandbox unused");
    require(world.disk.has(pod.id, step), "a step that is not in the journal");
    require(
        !(step instanceof Step.DetachTmpfs) || step.path().equals(pod.token()),
        "a disk was detached unasked");
    require(
        !(step instanceof Step.Cover) || step.path().equals(pod.collected()),
        "a mount was covered that nobody would delete through");
    for (String companion : attempt.permit().companions()) {
      ModelPod twin = world.node.pods.get(companion);
      if (!twin.mounts.isEmpty()) {
        requireOver(twin, grounds.read, false);
      }
    }
    if (step instanceof Step.RemoveDirectory removal) {
      boolean deletesScratch =
          removal.parts().stream().anyMatch(part -> part.path().equals(pod.scratch()));
      require(
          !(deletesScratch && uncovered.contains(pod.id)),
          "a former mount point was forgotten, and its files deleted");
    } else if (step.path().equals(pod.scratch()) && step instanceof Step.OnMount) {
      uncovered.add(pod.id);
    }
  }

  /** A marker needs no read of its own and no inspection. It must never go while it is needed. */
  void beforeMarker(ModelPod pod, Step.OnMarker step) {
    timeline.note("step:", pod, step.action());
    Seen own = of(pod.id);
    require(world.disk.has(pod.id, step), "a step that is not in the journal");
    require(lastRead != null, "a marker was changed before the node's mode was known");

    if (step instanceof Step.Unprotect && !own.risks.hazards().isEmpty()) {
      require(!own.risks.processes().isEmpty(), "a marker was taken from a pod that has stopped");
      require(
          timeline.nanos() - own.alarmedAtNanos >= LIFETIME,
          "a marker was taken from a pod that may be ending");
    }
  }

  private void requireOver(ModelPod pod, Read basis, boolean gone) {
    ModelApi.Status status = basis.answer.of(pod.id);
    require(
        basis.began > of(pod.id).doubted,
        "a step on a read that is older than a watch event, or than the sandbox's mounts");
    require(
        status != ModelApi.Status.RUNNING && !(gone && status.isListed()),
        "a step on a sandbox that its read shows as wanted");
    require(!of(pod.id).kept, "a step on a sandbox that an operator keeps");
    Mode mode = basis.answer.mode().orElse(world.settings.policy().mode());
    require(mode == Mode.CLEAN || !requests.isEmpty(), "a step in mode observe");
  }

  void took(ModelPod pod, Outcome outcome) {
    if (outcome instanceof Outcome.Done done) {
      if (done.action() == Action.QUARANTINE) {
        owed.merge(new Owed(pod.id, Reason.DATA_QUARANTINED), 1L, Long::sum);
      } else if (done.action().escalates()) {
        owed.merge(new Owed(pod.id, Reason.ESCALATED), 1L, Long::sum);
      } else if (done.action() == Action.REMOVE_DIRECTORY && !pod.directory) {
        owed.merge(new Owed(pod.id, Reason.SANDBOX_REMOVED), 1L, Long::sum);
        teardowns++;
      }
    } else {
      failures++;
    }
  }

  /** Of the process that runs now: one that was killed may not have got round to it. */
  void everyStepWasReportedOnce() {
    for (String id : world.node.pods.keySet()) {
      for (Reason reason :
          List.of(Reason.DATA_QUARANTINED, Reason.ESCALATED, Reason.SANDBOX_REMOVED)) {
        require(
            world.reports.count(id, reason) == owed.getOrDefault(new Owed(id, reason), 0L),
            reason.label() + " was not reported once for each step of " + id);
      }
    }
    require(requests.isEmpty(), "a request was never answered");
  }

  /**
   * Called once a second. A pod is owed exactly one finding once the controller could know that it
   * is overdue, and until it leaves the API. The first may wait for calls that are in flight, for
   * the kubelet's new time after an outage, and for a tick of the controller.
   */
  void everyOverduePodHasOneFinding() {
    NodeStatus status = world.reports.status;
    if (status != null) {
      requireOneFindingForEachStuckPod(status);
    }
    if (read == null || status == null || status.unknown() != null) {
      unreported.clear();
      reported.clear();
      return;
    }
    var told = (ModelApi.State) world.api.lastHeard().orElse(read.answer);
    var overdue = new HashSet<>(world.api.truth.deleted().keySet());
    overdue.removeIf(
        id -> {
          Instant deleted = world.api.truth.deleted().get(id);
          return !deleted.equals(told.deleted().get(id))
              || timeline.wall().isBefore(deleted.plus(world.settings.stuckAfter()));
        });
    unreported.keySet().retainAll(overdue);
    reported.retainAll(overdue);
    boolean isGathering =
        !inFlight.isEmpty()
            || world.api.down
            || world.disk.stalls
            || world.disk.stateFails
            || world.looksFail;
    for (String id : overdue) {
      if (status.findings().stream().anyMatch(it -> it.isStuck() && it.subject().id().equals(id))) {
        unreported.remove(id);
        reported.add(id);
      } else if (!isGathering && (reported.contains(id) || timeline.nanos() >= inquiresAgainAt)) {
        long allowed = reported.contains(id) ? 3 : secondsForAFirstFinding();
        require(
            unreported.merge(id, 1, Integer::sum) < allowed,
            id + " is overdue, and has no open finding");
      }
    }
  }

  /** It waits up to 15 s for the outcome of a step, which a slow disk or unmount holds up. */
  private long secondsForAFirstFinding() {
    return 4 + world.settings.stuckAfter().toSeconds() + 15;
  }

  private static void requireOneFindingForEachStuckPod(NodeStatus status) {
    for (Finding finding : status.findings()) {
      require(
          !finding.isStuck()
              || status.findings().stream()
                      .filter(
                          it ->
                              it.subject() != null
                                  && it.subject().id().equals(finding.subject().id()))
                      .count()
                  == 1,
          "a stuck pod has more than one finding");
    }
  }
}
