package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.cli.doctor.ControllerChecks;
import io.sandsweep.cli.doctor.Doctor;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.doctor.Check;
import io.sandsweep.model.doctor.ControllerHealth;
import io.sandsweep.model.doctor.DoctorReport;
import io.sandsweep.report.Logging;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Check that sandsweep can work on this node, and say how to fix what is wrong.",
    footer = {
      "",
      "Examples:",
      "  sandsweep doctor",
      "  sandsweep doctor --wait 2m -o json",
      "",
      "Exit codes: 0 if no check failed, and 1 if any did."
    })
public final class DoctorCommand implements Callable<Integer> {
  private static final Duration RETRY = Duration.ofMillis(500);

  @Option(
      names = "--wait",
      paramLabel = "DURATION",
      description = "How long to wait for the agent to become ready. Default: 0s.")
  Duration patience = Duration.ZERO;

  @Option(
      names = "--controller-only",
      description = "Only ask the running agent for its health. Do not check the node or the API.")
  boolean controllerOnly;

  @Mixin Output output;
  @Mixin NodeOptions options;

  private final List<Check> checks = new ArrayList<>();
  private @Nullable ControllerHealth health;

  @Override
  public Integer call() throws IOException, InterruptedException {
    options.chosenOrchestrator();
    Logging.start(options.logFormat, false);
    checks.addAll(Doctor.ofThisProcess(options));
    Optional<ThisNode> joined =
        checks.stream().anyMatch(Check::hasFailed) ? Optional.empty() : join();
    if (joined.isPresent()) {
      ThisNode node = joined.get();
      Check controller = awaitController(node);
      if (!controllerOnly) {
        checks.addAll(new Doctor(options, node.host(), node.name()).examine(health));
      }
      Optional.ofNullable(health).map(ControllerHealth::keptLogs).ifPresent(checks::add);
      checks.add(controller);
    }
    Logging.flush();
    var diagnosis =
        new DoctorReport(Output.VERSION, new ThisNode(options, Host.own()).name(), checks, health);
    output.print(diagnosis, diagnosis::print);
    return diagnosis.passes() ? Exit.DONE : Exit.SOMETHING_LEFT;
  }

  private Optional<ThisNode> join() {
    try {
      return Optional.of(ThisNode.open(options));
    } catch (IOException failure) {
      checks.add(Doctor.cannotJoin(failure));
      return Optional.empty();
    }
  }

  private Check awaitController(ThisNode node) throws InterruptedException {
    long started = System.nanoTime();
    Check check = askController(node);
    while ((health == null || health.notReady() != null)
        && Duration.ofNanos(System.nanoTime() - started).compareTo(patience) < 0) {
      Thread.sleep(RETRY.toMillis());
      check = askController(node);
    }
    return check;
  }

  private Check askController(ThisNode node) {
    health = null;
    try {
      health = node.ask(HealthReporter.QUESTION, true).orElse(null);
    } catch (IOException | Exit.Failure failure) {
      return ControllerChecks.unanswered(failure.getMessage());
    }
    return health == null
        ? ControllerChecks.unanswered("no agent is listening on the socket in " + options.stateDir)
        : ControllerChecks.of(health, options.cgroupRoot.toString());
  }
}
