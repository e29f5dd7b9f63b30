package io.sandsweep.sandbox.desired;

import io.sandsweep.model.Subject;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A workload that has been deleted, and that its orchestrator still lists.
 *
 * @param at when its graceful termination runs out, by the orchestrator's clock
 * @param gracePeriod how long that termination lasts, if that is known
 */
public record Deletion(Subject subject, Instant at, @Nullable Duration gracePeriod) {}
