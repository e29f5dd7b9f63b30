package io.sandsweep.cli.node;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.Mode;
import io.sandsweep.model.NodeCause.LogsNotKept;
import io.sandsweep.model.doctor.Check;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.store.KeptLogStore;
import io.sandsweep.store.LogKeeper;
import io.sandsweep.store.LogLimits;
import io.sandsweep.store.LogTrouble;
import io.sandsweep.store.Store;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the {@link LogKeeper} beside the controller, while the mode in force allows it. */
final class KeptLogs implements Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(KeptLogs.class);
  private static final String CHECK = "kept-logs";
  private static final Duration MODE_CHECK = Duration.ofMillis(250);

  /** So that a task that makes files without pause cannot keep a core busy. */
  private static final Duration BETWEEN_ROUNDS = Duration.ofMillis(5);

  private static final Duration DEFAULT_PERIOD = Duration.ofHours(24);

  /** Null until the orchestrator has answered once, since the node's own mode may be observe. */
  private volatile @Nullable Mode mode;

  /** Null if no logs were asked for. */
  private volatile @Nullable Supplier<List<LogTrouble>> troubles;

  private volatile boolean isObserving;

  private KeptLogs() {}

  /** Returns what must hear of each pass. */
  static KeptLogs start(ThisNode node, Orchestrator orchestrator, Store store) throws IOException {
    var follower = new KeptLogs();
    NodeOptions options = node.options();
    boolean byDefault = orchestrator.layout().logs().filter(Logs::areKeptByDefault).isPresent();
    Duration period =
        requireNonNullElse(options.keepLogs, byDefault ? DEFAULT_PERIOD : Duration.ZERO);
    if (period.isZero()) {
      orchestrator.layout().logs().ifPresent(logs -> warnOfLeftovers(node.host(), logs));
      return follower;
    }
    Logs logs = of(options, orchestrator.layout());
    if (store instanceof Store.Writable writable) {
      var limits = new LogLimits(period, options.keepLogsSize, options.diskPressure);
      var keeper = new LogKeeper(logs, limits, writable.journal(), orchestrator::nameOf);
      follower.troubles = keeper::troubles;
      node.host()
          .start("kept-logs", () -> follower.follow(keeper, byDefault))
          .exceptionally(
              failure -> {
                LOG.error("logs are no longer kept", failure);
                follower.giveUp(logs, failure);
                return false;
              });
    } else {
      follower.giveUp(logs, new IOException("the state directory cannot be written"));
    }
    return follower;
  }

  private void giveUp(Logs logs, Throwable failure) {
    var trouble = LogTrouble.of(LogsNotKept.Obstacle.FAILED_CALL, logs.base(), failure);
    troubles = () -> List.of(trouble);
  }

  @Override
  public List<Symptom> symptoms() {
    return Stream.ofNullable(isObserving ? null : troubles)
        .flatMap(all -> all.get().stream())
        .map(trouble -> Symptom.of(trouble.cause(), trouble.path()))
        .toList();
  }

  /** For {@code doctor}. Null if no logs were asked for. */
  @Nullable Check check() {
    Supplier<List<LogTrouble>> all = troubles;
    if (all == null) {
      return null;
    }
    if (isObserving) {
      return Check.skipped(CHECK, "logs are kept only in clean mode");
    }
    return all.get().stream()
        .findFirst()
        .map(first -> Check.warning(CHECK, first.text().problem(), first.text().advice()))
        .orElse(Check.ok(CHECK, "the agent keeps every log"));
  }

  static Logs of(NodeOptions options, Layout layout) {
    return layout
        .logs()
        .orElseThrow(
            () ->
                new Exit.Failure(
                    Exit.USAGE,
                    "--keep-logs: "
                        + options.orchestrator
                        + " keeps the logs of ended containers by itself"));
  }

  private static void warnOfLeftovers(Host host, Logs logs) {
    try {
      HostPath store = host.call(logs::keptIn);
      if (!host.call(() -> LogsCommand.read(store, KeptLogStore::isEmpty)).orElse(true)) {
        LOG.warn(
            "--keep-logs is off, so the logs in {} never expire. To delete them, use `sandsweep rm`",
            store);
      }
    } catch (IOException noLogs) {
      // Nothing was asked for, so nothing is wrong.
    }
  }

  @Override
  public void observed(NodeStatus status) {
    if (mode != null || status.unknown() == null) {
      mode = status.mode();
    }
  }

  private boolean follow(LogKeeper keeper, boolean inAnyMode) throws InterruptedIOException {
    Mode before = null;
    while (true) {
      Mode now = mode;
      isObserving = !inAnyMode && now != Mode.CLEAN;
      if (isObserving && now != before) {
        LOG.info(
            "in clean mode, sandsweep would keep logs. In observe mode it keeps no new ones, and deletes no old ones");
      }
      before = now;
      if (isObserving) {
        sleep(MODE_CHECK);
      } else if (!keeper.round(Instant.now())) {
        sleep(BETWEEN_ROUNDS);
        keeper.await();
      }
    }
  }

  private static void sleep(Duration time) throws InterruptedIOException {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException interrupted) {
      throw new InterruptedIOException();
    }
  }
}
