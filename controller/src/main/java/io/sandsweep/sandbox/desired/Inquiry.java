package io.sandsweep.sandbox.desired;

import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.Symptom;
import java.util.List;
import java.util.Optional;

/**
 * What the orchestrator has said about workloads in trouble, beyond the desired state. Immutable.
 * Only diagnoses rest on it, and no step.
 */
public interface Inquiry {
  Inquiry NONE = new Inquiry() {};

  /**
   * What to ask about.
   *
   * @param notEnding listed workloads whose teardown is late
   * @param notStarting those that have waited too long to start
   * @param aboutDrivers whether a volume's driver may be to blame for something else
   */
  record Questions(List<Subject> notEnding, List<Subject> notStarting, boolean aboutDrivers) {
    public boolean isEmpty() {
      return notEnding.isEmpty() && notStarting.isEmpty() && !aboutDrivers;
    }
  }

  /** Why the workload's containers do not stop, if that is so. */
  default List<Symptom> explain(Desired.LateWorkload workload) {
    return List.of();
  }

  /** Why workloads do not start, as far as their volumes are to blame. */
  default List<Symptom> symptoms() {
    return List.of();
  }

  /** The name of the workload that is this volume driver on this node. */
  default Optional<String> workloadOf(String driver) {
    return Optional.empty();
  }
}
