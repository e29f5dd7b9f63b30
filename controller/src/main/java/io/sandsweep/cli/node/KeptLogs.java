package io.sandsweep.cli.node;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.Mode;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.store.KeptLogStore;
import io.sandsweep.store.LogKeeper;
import io.sandsweep.store.LogLimits;
import io.sandsweep.store.Store;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the {@link LogKeeper} beside the controller, while the mode in force allows it. */
final class KeptLogs implements Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(KeptLogs.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);
  private static final Duration DEFAULT_PERIOD = Duration.ofHours(24);

  /** Null until the orchestrator has answered once, since the node's own mode may be observe. */
  private volatile @Nullable Mode mode;

  private KeptLogs() {}

  /** Returns what must hear of each pass. */
  static Reporter start(ThisNode node, Orchestrator orchestrator, Store store) throws IOException {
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
      node.host()
          .start("kept-logs", () -> follower.follow(keeper, byDefault))
          .exceptionally(
              failure -> {
                LOG.error("logs are no longer kept", failure);
                return false;
              });
    }
    return follower;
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
      if (!host.call(() -> LogsCommand.read(store, KeptLogStore::list))
          .orElse(List.of())
          .isEmpty()) {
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
      if (inAnyMode || now == Mode.CLEAN) {
        keeper.round(Instant.now());
      } else if (now != before) {
        LOG.info(
            "in clean mode, sandsweep would keep logs. In observe mode it keeps no new ones, and deletes no old ones");
      }
      before = now;
      try {
        Thread.sleep(INTERVAL.toMillis());
      } catch (InterruptedException interrupted) {
        throw new InterruptedIOException();
      }
    }
  }
}
