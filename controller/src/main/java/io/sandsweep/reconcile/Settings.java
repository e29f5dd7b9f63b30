package io.sandsweep.reconcile;

import io.sandsweep.reconcile.plan.Policy;
import java.time.Duration;
import java.util.OptionalInt;

/**
 * How a controller behaves.
 *
 * @param diskPressure the percentage of the disk from which retentions are cut short
 */
public record Settings(
    Policy policy,
    Duration stuckAfter,
    Duration resync,
    OptionalInt diskPressure,
    int deleteThreads,
    Role role) {

  public enum Role {
    /** Looks after every sandbox, until it is stopped. */
    CONTROLLER,
    /** Touches only what a {@link Request} covers. */
    ON_REQUEST
  }

  public Settings with(Policy other) {
    return new Settings(other, stuckAfter, resync, diskPressure, deleteThreads, role);
  }
}
