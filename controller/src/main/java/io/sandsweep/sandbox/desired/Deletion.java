package io.sandsweep.sandbox.desired;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.status.Finding;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A workload that has been deleted, and that its orchestrator still lists.
 *
 * @param at when its graceful termination runs out, by the orchestrator's clock
 * @param gracePeriod how long that termination lasts, if that is known
 */
public record Deletion(Subject subject, Instant at, @Nullable Duration gracePeriod) {
  /** Why it is still listed. The sentences follow the rules of a {@link Finding}. */
  public record Cause(Reason reason, String summary, String advice, List<Holder> holders) {}
}
