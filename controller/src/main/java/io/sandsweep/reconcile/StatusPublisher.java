package io.sandsweep.reconcile;

import io.sandsweep.model.Finding;
import io.sandsweep.model.NodeCounts;
import io.sandsweep.model.Report;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.LogText;
import io.sandsweep.model.text.StatusText;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.reconcile.findings.Diagnoser;
import io.sandsweep.reconcile.findings.Forecaster;
import io.sandsweep.reconcile.findings.OverduePods;
import io.sandsweep.reconcile.findings.StuckDetector;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.util.DutyCycleLimiter;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out the node's status from the sandboxes' states, and answers requests that are finished.
 */
final class StatusPublisher {
  private static final Logger LOG = LoggerFactory.getLogger(Controller.class);

  private final Environment environment;
  private final Orchestrator orchestrator;
  private final SandboxCache sandboxes;
  private final Requests requests;
  private final Notifier notifier;
  private final OverduePods overdue;
  private final Diagnoser diagnoser;

  /** Publishing takes time in proportion to the number of findings. */
  private final DutyCycleLimiter limiter;

  /** Limits the refreshes when only time has passed. A stuck node can be in that state for days. */
  private final DutyCycleLimiter refreshes;

  private @Nullable String resyncFailure = UnknownText.justStarted();
  private @Nullable String unknown = resyncFailure;
  private @Nullable Instant lastResync;
  private List<Finding> findings = List.of();
  private int stuckMounts;
  private int stuckCgroups;
  private int quarantineEntries;
  private boolean anyStuck;
  private boolean anyPaused;
  private boolean behind;
  private boolean hasNewHolders;

  /** Whether the desired state was last published as unknown because something had failed. */
  private boolean inAnOutage;

  private volatile boolean known;

  StatusPublisher(
      Environment environment,
      Orchestrator orchestrator,
      SandboxCache sandboxes,
      Requests requests,
      OverduePods overdue,
      Diagnoser diagnoser,
      Notifier notifier) {
    this.diagnoser = diagnoser;
    this.overdue = overdue;
    this.environment = environment;
    this.orchestrator = orchestrator;
    this.sandboxes = sandboxes;
    this.requests = requests;
    this.notifier = notifier;

    limiter =
        new DutyCycleLimiter(
            100, Duration.ofSeconds(1), Duration.ofSeconds(10), environment.nanos());
    refreshes =
        new DutyCycleLimiter(
            1500, Duration.ofMillis(50), Duration.ofSeconds(15), environment.nanos());
  }

  boolean isKnown() {
    return known;
  }

  boolean isAnyStuck() {
    return anyStuck;
  }

  boolean mayChangeWithTime() {
    return behind
        || requests.any()
        || !Objects.equals(unknown, resyncFailure)
        || (refreshes.restLeft(environment.nanos()).isZero()
            && (anyPaused || diagnoser.hasOpenCases() || overdue.isAnyOverdue(environment.time())));
  }

  void quarantined(int entries) {
    quarantineEntries = entries;
  }

  /** The records learn of a holder from a status, and a held tmpfs is detached within moments. */
  void holdersFound() {
    hasNewHolders = true;
  }

  void heard(Desired.Known desired) {
    diagnoser.heard(desired, environment.time());
  }

  void audited(Diagnoser.Audited audited, Instant began, NodeCounts counts) {
    diagnoser.audited(audited, began);
    notifier.tell(reporter -> reporter.counted(counts));
  }

  List<Subject> late() {
    return diagnoser.late(sandboxes.all(), environment.time());
  }

  boolean takeWishForAnAudit() {
    return diagnoser.takeWishForAnAudit() && requests.settings().role() == Settings.Role.CONTROLLER;
  }

  /** {@code failure} is why the desired state is not known, or null. */
  void resynced(@Nullable String failure) {
    resyncFailure = failure;
    lastResync = environment.time();
  }

  /**
   * On a node with hundreds of findings it skips some calls, unless an operator waits for the
   * result or a holder is new.
   *
   * @param stalled says what has not answered for so long that nothing can be done
   */
  void publish(Optional<String> stalled) {
    long began = environment.nanos();
    String reason = stalled.orElse(resyncFailure);
    behind =
        Objects.equals(reason, unknown)
            && !requests.any()
            && !hasNewHolders
            && !limiter.restLeft(began).isZero();
    if (behind) {
      return;
    }
    hasNewHolders = false;
    log(reason);
    Instant now = environment.time();
    if (reason == null && inAnOutage) {
      diagnoser.outageEnded(now);
    }
    unknown = reason;
    inAnOutage = reason != null && (stalled.isPresent() || lastResync != null);
    if (unknown == null) {
      review(now);
    }
    NodeStatus status = status(now);
    notifier.tell(reporter -> reporter.observed(status));
    var forecast = new Forecaster(orchestrator.layout(), sandboxes.all(), status.findings(), now);
    notifier.tell(reporter -> reporter.foreseen(status, forecast));
    known = unknown == null;
    requests.refuseOverdue(began);
    var text = new StatusText(orchestrator.layout().platform(), now);
    for (Request request : requests.all()) {
      if (stalled.isPresent()
          ? request.isOverdue(began)
          : request.isSeen()
              && (unknown != null || request.isFinished(sandboxes.all(), began, text))) {
        requests.remove(request);
        request
            .result()
            .complete(
                new Describer(orchestrator, sandboxes)
                    .report(
                        request.selection(), unknown, request.changes(), status.findings(), now));
      }
    }
    Duration took = Duration.ofNanos(environment.nanos() - began);
    limiter.spent(took, began);
    refreshes.spent(took, began);
  }

  /** Every sandbox as it is now, with the findings that were last published. */
  Report describe() {
    Instant now = environment.time();
    return new Describer(orchestrator, sandboxes)
        .report(new Selection(Set.of()), unknown, List.of(), status(now).findings(), now);
  }

  private void log(@Nullable String reason) {
    if (Objects.equals(unknown, reason) || requests.settings().role() != Settings.Role.CONTROLLER) {
      return;
    }
    if (reason == null) {
      LOG.info("{}", LogText.known(sandboxes.all().size(), orchestrator.layout().platform()));
    } else {
      LOG.warn("{}", LogText.unknown(reason));
    }
  }

  private void review(Instant now) {
    findings = List.copyOf(diagnoser.review(sandboxes.all(), requests.mode(), now));
    stuckMounts = 0;
    stuckCgroups = 0;
    for (Finding finding : findings) {
      Subject subject = finding.subject();
      if (finding.isStuck() && subject != null) {
        sandboxes.get(subject.id()).ifPresent(state -> count(state, finding, now));
      }
    }
    anyStuck = findings.stream().anyMatch(Finding::isStuck);
    anyPaused = sandboxes.all().stream().anyMatch(it -> StuckDetector.pauseOf(it).isPresent());
    notifier.sendHeldBack(now);
  }

  private void count(SandboxState state, Finding finding, Instant now) {
    notifier.reported(state, finding);
    if (state.isStuck(now) || overdue.isOverdue(state.id(), now)) {
      stuckMounts += StuckDetector.distinctMounts(state);
      // Behind a stuck mount, an empty cgroup is only waiting its turn.
      boolean isItsTurn = state.mounts().isEmpty() || state.assessment().hasTasks();
      stuckCgroups += isItsTurn && !state.sandbox().cgroups().isEmpty() ? 1 : 0;
    }
  }

  private NodeStatus status(Instant now) {
    var counts = new EnumMap<Standing, Integer>(Standing.class);
    Arrays.stream(Standing.values()).forEach(standing -> counts.put(standing, 0));
    int queued = 0;
    for (SandboxState state : sandboxes.all()) {
      counts.merge(
          resyncFailure == null ? state.verdict().standing() : Standing.UNKNOWN, 1, Integer::sum);
      queued +=
          state.isRetrying()
                  || (state.isOver()
                      && !(state.phase() instanceof Phase.Resting)
                      && state.plan().isDue())
              ? 1
              : 0;
    }

    return new NodeStatus(
        now,
        orchestrator.layout().platform(),
        requests.mode(),
        unknown,
        counts,
        stuckMounts,
        stuckCgroups,
        findings,
        queued,
        environment.hungCalls(),
        quarantineEntries,
        lastResync);
  }
}
