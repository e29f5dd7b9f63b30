package io.sandsweep.orchestrator.mesos;

import io.sandsweep.util.Fields;
import java.util.Comparator;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * What Marathon's state of a task or a pod's instance means, by its {@code Condition}, {@code
 * TaskConversion} and {@code PodStatusConversion}. Of two signs, the one declared first counts.
 */
enum Activity {
  /** It runs, is being launched, or is being killed. */
  RUNNING,
  /** The state is missing, or is none that Marathon is known to have. */
  UNRECOGNIZED,
  /** Marathon waits for its agent, and starts no replacement on its volumes. */
  UNREACHABLE,
  /** Marathon treats it as stopped, though nothing confirms that it has. */
  PRESUMED_STOPPED,
  STOPPED;

  static Activity ofTask(JsonNode task) {
    String state = Fields.text(task, "/state");
    // A reservation has no Mesos state, and is shown as staging. Only an active task has stagedAt.
    return state.equals("TASK_STAGING") && !task.hasNonNull("stagedAt") ? STOPPED : of(state);
  }

  static Activity ofPod(JsonNode instance) {
    Optional<Activity> containers =
        Fields.each(instance, "/containers").stream()
            .map(container -> of(Fields.text(container, "/status")))
            .min(Comparator.naturalOrder());
    return switch (Fields.text(instance, "/status")) {
      // PENDING is a launch or a mere reservation, and nothing in the reply tells which.
      case "PENDING", "STAGING", "STABLE" -> RUNNING;
      // Either unhealthy or unreachable.
      case "DEGRADED" -> containers.filter(UNREACHABLE::equals).orElse(RUNNING);
      // This includes an instance that is still being killed.
      case "TERMINAL" -> containers.orElse(PRESUMED_STOPPED);
      default -> UNRECOGNIZED;
    };
  }

  private static Activity of(String mesosState) {
    return switch (mesosState) {
      case "TASK_STAGING", "TASK_STARTING", "TASK_RUNNING", "TASK_KILLING" -> RUNNING;
      case "TASK_UNREACHABLE", "TASK_LOST" -> UNREACHABLE;
      case "TASK_UNKNOWN", "TASK_GONE_BY_OPERATOR" -> PRESUMED_STOPPED;
      case "TASK_FINISHED",
          "TASK_FAILED",
          "TASK_KILLED",
          "TASK_ERROR",
          "TASK_DROPPED",
          "TASK_GONE" ->
          STOPPED;
      default -> UNRECOGNIZED;
    };
  }
}
