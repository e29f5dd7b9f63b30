package io.sandsweep.reconcile;

import io.sandsweep.model.Report;
import io.sandsweep.model.Standing;
import io.sandsweep.reconcile.findings.Findings;
import io.sandsweep.reconcile.findings.Forecaster;
import io.sandsweep.reconcile.findings.OverdueDetector;
import io.sandsweep.reconcile.findings.PausedRemovals;
import io.sandsweep.reconcile.findings.StrandedFiles;
import io.sandsweep.reconcile.findings.StuckDetector;
import io.sandsweep.reconcile.state.Authorization;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.NodeCounts;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.util.Durations;
import io.sandsweep.util.DutyCycleLimiter;
import io.sandsweep.util.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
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
  private final StuckDetector detector;
  private final OverdueDetector overdue;

  /** A status costs as much as there is wrong. */
  private final DutyCycleLimiter limiter;

  /** For when nothing but time has passed, which on a stuck node goes on for days. */
  private final DutyCycleLimiter refreshes;

  private @Nullable String resyncFailure = "no pass has ended yet";
  private @Nullable String unknown = resyncFailure;
  private @Nullable Instant lastResync;
  private Map<String, Finding> stuck = Map.of();
  private List<Finding> reviewed = List.of();
  private List<Finding> audited = List.of();
  private int stuckMounts;
  private int stuckCgroups;
  private int quarantineEntries;
  private boolean anyPaused;
  private boolean behind;
  private volatile boolean known;

  StatusPublisher(
      Environment environment,
      Orchestrator orchestrator,
      SandboxCache sandboxes,
      Requests requests,
      OverdueDetector overdue,
      Notifier notifier) {
    this.overdue = overdue;
    this.environment = environment;
    this.orchestrator = orchestrator;
    this.sandboxes = sandboxes;
    this.requests = requests;
    this.notifier = notifier;
    detector =
        new StuckDetector(
            orchestrator.layout(), requests.settings().stuckAfter(), sandboxes::nameOf);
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

  boolean mayChangeWithTime() {
    return behind
        || requests.any()
        || !Objects.equals(unknown, resyncFailure)
        || (refreshes.restLeft(environment.nanos()).isZero()
            && (anyPaused || !reviewed.isEmpty() || overdue.isAnyOverdue(environment.time())));
  }

  void quarantined(int entries) {
    quarantineEntries = entries;
  }

  void heard(Desired.Known desired) {
    overdue.heard(desired, environment.time());
  }

  void audited(Findings.Review review, NodeCounts counts) {
    audited = review.findings();
    overdue.audited(review.lasting());
    notifier.tell(reporter -> reporter.counted(counts));
  }

  /** {@code failure} is why the desired state is not known, or null. */
  void resynced(@Nullable String failure) {
    resyncFailure = failure;
    lastResync = environment.time();
  }

  /**
   * On a node with hundreds of findings it lets some turns pass, unless an operator waits.
   *
   * @param stalled what has not answered for so long that nothing can be done
   */
  void publish(Optional<String> stalled) {
    long began = environment.nanos();
    String reason =
        stalled
            .map(it -> it + " has not answered for " + Durations.format(Authorization.LIFETIME))
            .orElse(resyncFailure);
    behind =
        Objects.equals(reason, unknown) && !requests.any() && !limiter.restLeft(began).isZero();
    if (behind) {
      return;
    }
    log(reason);
    unknown = reason;
    Instant now = environment.time();
    if (unknown == null) {
      review(now);
    }
    NodeStatus status = status(now);
    notifier.tell(reporter -> reporter.observed(status));
    var forecast = new Forecaster(orchestrator.layout(), sandboxes.all(), status.findings(), now);
    notifier.tell(reporter -> reporter.foreseen(status, forecast));
    known = unknown == null;
    requests.refuseOverdue(began);
    for (Request request : requests.all()) {
      if (stalled.isPresent()
          ? request.isOverdue(began)
          : request.isSeen() && (unknown != null || request.isFinished(sandboxes.all(), began))) {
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
      LOG.info(
          "the desired state is known: {} on this node",
          Text.count(sandboxes.all().size(), "sandbox"));
    } else {
      LOG.warn("doing nothing, because {}", reason);
    }
  }

  private void review(Instant now) {
    var found = new HashMap<String, Finding>();
    var atRisk = new ArrayList<Finding>();
    stuckMounts = 0;
    stuckCgroups = 0;
    for (SandboxState state : sandboxes.all()) {
      StrandedFiles.unlessBeingMoved(state, now).ifPresent(atRisk::add);
      Finding finding =
          detector
              .explain(state, stuck.get(state.id()), now)
              .or(() -> PausedRemovals.of(state, now))
              .orElse(null);
      if (finding == null) {
        continue;
      }
      found.put(state.id(), finding);
      notifier.reported(state, finding);
      if (state.isStuck(now)) {
        stuckMounts += StuckDetector.distinctMounts(state);
        // Behind a stuck mount, an empty cgroup is only waiting its turn.
        stuckCgroups +=
            !state.sandbox().cgroups().isEmpty()
                    && (state.mounts().isEmpty() || state.assessment().hasTasks())
                ? 1
                : 0;
      }
    }
    stuck = found;
    anyPaused = sandboxes.all().stream().anyMatch(PausedRemovals::isPaused);
    reviewed = Stream.concat(overdue.complete(found, now).stream(), atRisk.stream()).toList();
    notifier.sendHeldBack(now);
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
    List<Finding> findings =
        Stream.concat(audited.stream(), reviewed.stream())
            .sorted(Comparator.comparing(Finding::since).thenComparing(Finding::path))
            .toList();
    return new NodeStatus(
        now,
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
