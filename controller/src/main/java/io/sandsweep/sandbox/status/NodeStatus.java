package io.sandsweep.sandbox.status;

import io.sandsweep.model.Finding;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Standing;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How the node stands after a pass.
 *
 * @param unknown why the desired state is not known; null if it is
 * @param sandboxes a count for every standing
 * @param findings oldest first; while the desired state is unknown, the last known ones
 * @param queueDepth sandboxes that wait for a retry, or are being worked on
 * @param hungCalls system calls that are past their deadline
 * @param lastFullPass when the last pass over every sandbox ended; null before the first
 */
public record NodeStatus(
    Instant at,
    Platform platform,
    Mode mode,
    @Nullable String unknown,
    Map<Standing, Integer> sandboxes,
    int stuckMounts,
    int stuckCgroups,
    List<Finding> findings,
    int queueDepth,
    int hungCalls,
    int quarantineEntries,
    @Nullable Instant lastFullPass) {}
