package io.sandsweep.cli.doctor;

import io.sandsweep.model.Mode;
import io.sandsweep.model.doctor.Check;
import io.sandsweep.model.doctor.ControllerHealth;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.util.Text;
import org.jspecify.annotations.Nullable;

/** Judges what the running controller says of itself. */
public final class ControllerChecks {
  private static final String CONTROLLER = "controller";
  private static final String MODE = "mode";

  private ControllerChecks() {}

  public static Check unanswered(@Nullable String why) {
    return Check.failed(
        CONTROLLER,
        why,
        "Start the agent with `sandsweep run` and the same options as this command. If it is already running, read its log.");
  }

  public static Check of(ControllerHealth health, String cgroupRoot) {
    if (!health.cgroupRoot().equals(cgroupRoot)) {
      return Check.failed(
          CONTROLLER,
          "the agent uses the cgroup root %s, but this command checked %s"
              .formatted(health.cgroupRoot(), cgroupRoot),
          "Set the cgroup root with the chart's cgroupRoot or in the config file, so that commands use it too. They do not see extraArgs.");
    }
    if (health.notReady() != null) {
      return Check.failed(
          CONTROLLER,
          "the agent is not ready: " + health.notReady(),
          "Fix the other checks first. A new agent waits up to startJitter before its first pass.");
    }
    return health.hungCalls() > 0
        ? Check.warning(
            CONTROLLER,
            "the agent is ready, but has " + Text.count(health.hungCalls(), "hung system call"),
            "Restore the storage that does not answer. To see which mounts hang, run `sandsweep scan`.")
        : Check.ok(CONTROLLER, "sandsweep " + health.release() + " is ready");
  }

  static Check mode(String inForce, @Nullable String label, String node) {
    if (label != null && Mode.parse(label).isEmpty()) {
      return Check.failed(
          MODE,
          "the Node's label %s is \"%s\", which is neither clean nor observe, so the agent only observes"
              .formatted(NodeFacts.MODE_LABEL, label),
          "Run `kubectl label node %s --overwrite %s=clean`, or the same with =observe."
              .formatted(node, NodeFacts.MODE_LABEL));
    }
    return Check.ok(MODE, label == null ? inForce : label + ", as the Node's label says");
  }
}
