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
        "Start sandsweep run, with the same options as this command. If it runs, read its log.");
  }

  public static Check of(ControllerHealth health, String cgroupRoot) {
    if (!health.cgroupRoot().equals(cgroupRoot)) {
      return Check.failed(
          CONTROLLER,
          "it uses the cgroup root %s, and %s was checked"
              .formatted(health.cgroupRoot(), cgroupRoot),
          "Set it in cgroupRoot or the config file, which commands share, and not in extraArgs.");
    }
    if (health.notReady() != null) {
      return Check.failed(
          CONTROLLER,
          "it is not ready: " + health.notReady(),
          "Mend the other checks first. A new pod waits up to startJitter before its first pass.");
    }
    return health.hungCalls() > 0
        ? Check.warning(
            CONTROLLER,
            "it is ready, with " + Text.count(health.hungCalls(), "hung system call"),
            "Restore the storage that does not answer; scan names the mounts.")
        : Check.ok(CONTROLLER, "sandsweep " + health.release() + " is ready");
  }

  static Check mode(String inForce, @Nullable String label, String node) {
    if (label != null && Mode.parse(label).isEmpty()) {
      return Check.failed(
          MODE,
          "the Node's label %s is \"%s\", which is neither clean nor observe, so it only observes"
              .formatted(NodeFacts.MODE_LABEL, label),
          "kubectl label node %s --overwrite %s=clean, or =observe"
              .formatted(node, NodeFacts.MODE_LABEL));
    }
    return Check.ok(MODE, label == null ? inForce : label + ", by the Node's label");
  }
}
