package io.sandsweep.report;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheus.PrometheusConfig;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Mode;
import io.sandsweep.model.NodeCounts;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Subject;
import io.sandsweep.model.Workload;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.sandbox.status.GaugeSource;
import io.sandsweep.sandbox.status.Losses;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.util.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Prometheus metrics. Gauges read the last {@link NodeStatus}, so a scrape waits for neither
 * the loop nor the host.
 */
// Micrometer deprecates the simpleclient registry in favour of one that takes more memory.
@SuppressWarnings("deprecation")
public final class Metrics implements Reporter, Reporter.Deliveries {
  private static final int STUCK_SANDBOXES_NAMED = 20;
  private static final int HOLDERS_NAMED = 20;
  private static final String OK = "OK";
  private static final Duration[] TEARDOWN_BUCKETS =
      Stream.of(1, 5, 15, 30, 60, 120, 180, 190, 240, 300, 600, 1800, 3600, 21_600, 86_400)
          .map(Duration::ofSeconds)
          .toArray(Duration[]::new);

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Counter retries = counter("retries", "Times that a sandbox was tried again.");
  private final Counter removed = counter("removed.sandboxes", "Sandboxes removed from the node.");
  private final Counter losses =
      counter("data.losses", "Volumes whose files were deleted before they could be protected.");

  /** The keys of the findings that {@link #losses} has counted. */
  private Set<String> openLosses = Set.of();

  /** A loss that has a notice and then a finding counts once. */
  private final Losses noticedLosses = new Losses();

  private final Counter freed = counter("freed.bytes", "Bytes freed by removing directories.");
  private final Counter quarantined = counter("quarantined.bytes", "Bytes moved to quarantine.");
  private final Timer teardown =
      Timer.builder("sandsweep.teardown")
          .description("From a sandbox first seen over until its last mount and cgroup went.")
          .serviceLevelObjectives(TEARDOWN_BUCKETS)
          .register(registry);
  private final MultiGauge stuckSandboxes =
      MultiGauge.builder("sandsweep.stuck.sandbox.info")
          .description("The sandboxes that have been stuck longest.")
          .register(registry);

  private final FindingGauges findings = new FindingGauges(registry);

  private final MultiGauge holders =
      MultiGauge.builder("sandsweep.holders")
          .description("Teardowns that each workload holds up now.")
          .register(registry);

  private volatile Map<Action, Integer> planned = Map.of();
  private volatile Map<Workload, Integer> held = Map.of();
  private volatile Set<String> unprotected = Set.of();
  private volatile @Nullable NodeStatus latest;
  private volatile @Nullable Instant knownSince;
  private volatile NodeCounts counts = NodeCounts.NONE;

  public Metrics(String version) {
    Gauge.builder("sandsweep.build.info", () -> 1)
        .description("The version of sandsweep.")
        .tag("version", version)
        .register(registry);
    registerGauges();
    // rate() misses the first increase of a series that did not start at 0.
    for (Action step : Action.values()) {
      attempts(step, OK);
      attempts(step, Errno.EBUSY.toString());
    }
    for (Result result : Result.values()) {
      events(result);
    }
  }

  private void registerGauges() {
    gauge("stuck.unmounts", "Mounts that outlive their sandbox.", NodeStatus::stuckMounts);
    gauge("stuck.cgroups", "Cgroups that outlive their sandbox.", NodeStatus::stuckCgroups);
    gauge("oldest.stuck.seconds", "Age of the oldest stuck teardown.", Metrics::oldestStuck);
    gauge("queue.depth", "Sandboxes being worked on or awaiting a retry.", NodeStatus::queueDepth);
    gauge("hung.calls", "System calls that are past their deadline.", NodeStatus::hungCalls);
    gauge("host.mounts", "Mounts in the host's namespace.", status -> counts.mounts());
    gauge("host.mounts.limit", "The sysctl fs.mount-max.", status -> counts.mountLimit());
    gauge(
        "dying.cgroups", "Removed cgroups that the kernel keeps.", status -> counts.dyingCgroups());
    gauge("quarantine.entries", "Entries held in quarantine.", NodeStatus::quarantineEntries);
    gauge(
        "desired.state.known",
        "1 if it is known which sandboxes are wanted.",
        status -> status.unknown() == null ? 1 : 0);
    gauge(
        "desired.state.known.seconds",
        "For how long it has been known, without a break, which sandboxes are wanted.",
        status -> secondsSince(knownSince));
    gauge(
        "last.pass.timestamp.seconds",
        "When the last pass over every sandbox ended.",
        status -> status.lastFullPass() == null ? 0 : status.lastFullPass().toEpochMilli() / 1e3);
    for (Standing standing : Standing.values()) {
      gauge(
          "sandboxes",
          "Sandboxes on the node, by what the orchestrator thinks of them.",
          status -> status.sandboxes().getOrDefault(standing, 0),
          "standing",
          standing.label());
    }
    for (Mode mode : Mode.values()) {
      gauge(
          "mode",
          "1 for the mode in force.",
          status -> status.mode() == mode ? 1 : 0,
          "mode",
          mode.label());
    }
    for (Action step : Action.values()) {
      gauge(
          "planned.steps",
          "Steps that clean would take, on a node that only observes.",
          status -> planned.getOrDefault(step, 0),
          "step",
          step.label());
    }
    for (Reason reason : Reason.values()) {
      if (reason.kind() == Reason.Kind.STUCK || reason.kind() == Reason.Kind.FINDING) {
        gauge(
            "findings",
            "Things that are wrong now.",
            status -> status.findings().stream().filter(it -> it.reason() == reason).count(),
            "kind",
            reason.label());
      }
    }
  }

  public void register(GaugeSource reading) {
    var gauge = Gauge.builder("sandsweep." + reading.name(), () -> reading.value().getAsDouble());
    reading.labels().forEach(gauge::tag);
    gauge.description(reading.help()).register(registry);
  }

  /** In the Prometheus text format 0.0.4. The lock is shared only with other scrapes. */
  public synchronized String scrape() {
    NodeStatus status = latest;
    stuckSandboxes.register(status == null ? List.of() : longestStuck(status));
    if (status != null) {
      findings.show(status.findings(), unprotected, status.platform());
    }
    holders.register(worstHolders(held), true);
    return registry.scrape();
  }

  /** Any thread. */
  public void recorded(Map<Action, Integer> plannedSteps, Map<Workload, Integer> teardownsHeld) {
    planned = plannedSteps;
    held = teardownsHeld;
  }

  /** Those beyond the limit are added up in one row, so that a sum over the series is right. */
  private static List<MultiGauge.Row<?>> worstHolders(Map<Workload, Integer> held) {
    var named = new HashMap<Workload, Integer>();
    var shown = new HashMap<Workload, Integer>();
    held.forEach(
        (workload, count) -> shown.merge(workload.withoutProcessName(), count, Integer::sum));
    shown.entrySet().stream()
        .sorted(
            Map.Entry.<Workload, Integer>comparingByValue()
                .reversed()
                .thenComparing(entry -> entry.getKey().fullName()))
        .forEachOrdered(
            entry ->
                named.merge(
                    named.size() < HOLDERS_NAMED ? entry.getKey() : Workload.OTHERS,
                    entry.getValue(),
                    Integer::sum));
    return named.entrySet().stream()
        .<MultiGauge.Row<?>>map(
            entry -> MultiGauge.Row.of(tagsOf(entry.getKey()), entry.getValue()))
        .toList();
  }

  private static Tags tagsOf(Workload workload) {
    return Tags.of("kind", Text.inert(workload.kind()))
        .and("namespace", Text.inert(workload.namespace()))
        .and("workload", Text.inert(workload.name()));
  }

  @Override
  public void observed(NodeStatus status) {
    if (status.unknown() != null) {
      knownSince = null;
    } else if (knownSince == null) {
      knownSince = status.at();
    }
    latest = status;
    Set<String> lost = new HashSet<>();
    for (Finding finding : status.findings()) {
      if (finding.reason() == Reason.DATA_LOST
          && lost.add(finding.key())
          && !openLosses.contains(finding.key())
          && !noticedLosses.include(finding.subject())) {
        losses.increment();
      }
    }
    openLosses = lost;
  }

  @Override
  public void foreseen(NodeStatus status, Forecast forecast) {
    showUnprotected(forecast.unprotected());
  }

  /** {@code ids} are as in {@link Forecast#unprotected}. */
  public void showUnprotected(Set<String> ids) {
    unprotected = ids;
  }

  @Override
  public void counted(NodeCounts newest) {
    counts = newest;
  }

  @Override
  public void happened(Notice notice) {
    if (notice.reason() == Reason.SANDBOX_REMOVED) {
      removed.increment();
    } else if (notice.reason() == Reason.DATA_LOST) {
      noticedLosses.note(notice);
      losses.increment();
    }
  }

  @Override
  public void attempted(Outcome outcome) {
    String errno = outcome instanceof Outcome.Failed failed ? failed.errno().toString() : OK;
    attempts(outcome.action(), errno).increment();
    if (outcome instanceof Outcome.Done done) {
      (done.action() == Action.QUARANTINE ? quarantined : freed).increment((double) done.bytes());
    }
  }

  @Override
  public void retried() {
    retries.increment();
  }

  @Override
  public void tornDown(Duration after) {
    teardown.record(after);
  }

  @Override
  public void count(Result result) {
    events(result).increment();
  }

  private static Stream<Finding> stuck(NodeStatus status) {
    return status.findings().stream().filter(Finding::isStuck);
  }

  private static double oldestStuck(NodeStatus status) {
    return secondsSince(
        stuck(status).map(Finding::since).min(Comparator.naturalOrder()).orElse(null));
  }

  /** By the clock and not by the last pass, so that it grows between passes. */
  private static double secondsSince(@Nullable Instant start) {
    return start == null ? 0 : Math.max(0, Duration.between(start, Instant.now()).toMillis() / 1e3);
  }

  private static List<MultiGauge.Row<?>> longestStuck(NodeStatus status) {
    Map<String, MultiGauge.Row<?>> rows = new HashMap<>();
    for (Finding finding : stuck(status).toList()) {
      Subject subject = finding.subject();
      if (subject != null && rows.size() < STUCK_SANDBOXES_NAMED) {
        Tags tags =
            Tags.of("id", Text.inert(subject.id()))
                .and("name", Text.inert(subject.name()))
                .and("reason", finding.reason().label());
        rows.putIfAbsent(subject.id(), MultiGauge.Row.of(tags, 1));
      }
    }
    return List.copyOf(rows.values());
  }

  private Counter attempts(Action step, String errno) {
    return counter("attempts", "Tries at a step, by result.", "step", step.label(), "errno", errno);
  }

  private Counter events(Result result) {
    String label = result.name().toLowerCase(Locale.ROOT);
    return counter("events", "Writes of Events, by result.", "result", label);
  }

  private Counter counter(String name, String help, String... tags) {
    return Counter.builder("sandsweep." + name).description(help).tags(tags).register(registry);
  }

  /** It reads 0 until the first pass. */
  private void gauge(String name, String help, ToDoubleFunction<NodeStatus> read, String... tags) {
    Gauge.builder(
            "sandsweep." + name,
            () -> {
              NodeStatus status = latest;
              return status == null ? 0 : read.applyAsDouble(status);
            })
        .description(help)
        .tags(tags)
        .register(registry);
  }
}
