package io.sandsweep.model.records;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which part of a record is asked for.
 *
 * @param namespace only what is about this namespace's sandboxes
 * @param limit how many entries to list. Totals count them all.
 */
public record Query(Duration since, @Nullable String namespace, int limit) {

  public boolean covers(@Nullable String sandbox, @Nullable Instant ended, Instant now) {
    return (ended == null || !ended.isBefore(now.minus(since)))
        && (namespace == null || (sandbox != null && sandbox.startsWith(namespace + "/")));
  }
}
