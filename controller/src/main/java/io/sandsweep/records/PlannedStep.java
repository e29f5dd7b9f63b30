package io.sandsweep.records;

import io.sandsweep.linux.tree.TreeSize;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One step that {@code clean} would take, or would have taken.
 *
 * @param clearSince since when nothing but time has been in its way; null while something is
 * @param due when it would be taken; null while it {@code waitsFor} something
 * @param ended when it ceased to be planned, because something else had done it or it was no longer
 *     called for
 * @param bytes of the files that it deletes or moves; null until they are measured
 * @param files how many it deletes, moves or protects; null unless they have been counted
 */
public record PlannedStep(
    String id,
    String name,
    String step,
    String path,
    String reason,
    @Nullable String heldBy,
    @Nullable String waitsFor,
    @Nullable Instant clearSince,
    @Nullable Instant due,
    @Nullable Instant ended,
    @Nullable Long bytes,
    @Nullable Long files) {

  public PlannedStep {
    Stream.of(id, name, step, path, reason).forEach(Objects::requireNonNull);
  }

  record Key(String id, String step, String path) {}

  Key key() {
    return new Key(id, step, path);
  }

  boolean isDueAt(Instant time) {
    return due != null && !due.isAfter(time);
  }

  PlannedStep endedAt(Instant time) {
    return new PlannedStep(
        id, name, step, path, reason, heldBy, waitsFor, clearSince, due, time, bytes, files);
  }

  PlannedStep measured(TreeSize.Total size) {
    return new PlannedStep(
        id,
        name,
        step,
        path,
        reason,
        heldBy,
        waitsFor,
        clearSince,
        due,
        ended,
        size.bytes(),
        size.files());
  }
}
