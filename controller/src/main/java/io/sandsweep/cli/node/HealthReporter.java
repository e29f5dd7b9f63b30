package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.doctor.ControllerHealth;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.util.console.Version;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Answers {@code doctor} from the last status, and so also while the loop is stalled. */
final class HealthReporter implements Reporter {
  /** It has no parameter, and ignores the one that it is given. */
  static final Question<Boolean, ControllerHealth> QUESTION =
      new Question<>("health", Boolean.class, ControllerHealth.class);

  private final NodeOptions options;
  private final BooleanSupplier ready;
  private final KeptLogs keptLogs;
  private volatile @Nullable NodeStatus latest;

  HealthReporter(NodeOptions options, BooleanSupplier ready, KeptLogs keptLogs) {
    this.keptLogs = keptLogs;
    this.options = options;
    this.ready = ready;
  }

  @Override
  public void observed(NodeStatus status) {
    latest = status;
  }

  Question.Handler handler() {
    return QUESTION.answeredBy(unused -> CompletableFuture.completedFuture(health()));
  }

  private ControllerHealth health() {
    NodeStatus status = latest;
    String cgroupRoot = options.cgroupRoot.toString();
    if (status == null || status.lastFullPass() == null) {
      return new ControllerHealth(
          Version.NUMBER,
          options.mode.label(),
          cgroupRoot,
          UnknownText.justStarted(),
          0,
          null,
          null);
    }
    String notReady =
        status.unknown() != null || ready.getAsBoolean()
            ? status.unknown()
            : "either a pass over the node has stalled, or the API refuses the agent's events. The agent's log says which";
    return new ControllerHealth(
        Version.NUMBER,
        status.mode().label(),
        cgroupRoot,
        notReady,
        status.hungCalls(),
        status.quarantineEntries(),
        keptLogs.check());
  }
}
