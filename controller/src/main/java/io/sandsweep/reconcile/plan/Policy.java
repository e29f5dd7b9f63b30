package io.sandsweep.reconcile.plan;

import io.sandsweep.model.Mode;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The timers that a sandbox's teardown waits for. No policy can lift a guard.
 *
 * @param retention null for the orchestrator's default
 * @param leastRetention the least that this default may be
 */
public record Policy(
    Mode mode,
    Duration grace,
    @Nullable Duration retention,
    boolean skipTimers,
    Allowance allowance,
    Duration leastRetention) {
  public Policy(
      Mode mode,
      Duration grace,
      @Nullable Duration retention,
      boolean skipTimers,
      Allowance allowance) {
    this(mode, grace, retention, skipTimers, allowance, Duration.ZERO);
  }

  /** One that allows no escalation. */
  public Policy(Mode mode, Duration grace, @Nullable Duration retention, boolean skipTimers) {
    this(mode, grace, retention, skipTimers, Allowance.NONE);
  }

  public Policy in(Mode other) {
    return new Policy(other, grace, retention, skipTimers, allowance, leastRetention);
  }

  public Policy retainingAs(Policy other) {
    return new Policy(mode, grace, other.retention, skipTimers, allowance, other.leastRetention);
  }

  public Policy retainingAtLeast(Duration least) {
    Duration longer = retention == null ? null : Collections.max(List.of(retention, least));
    return new Policy(mode, grace, longer, skipTimers, allowance, least);
  }

  public Duration retentionOr(Duration orchestratorsDefault) {
    return retention == null
        ? Collections.max(List.of(orchestratorsDefault, leastRetention))
        : retention;
  }
}
