package io.sandsweep.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An operator's wish that a sandbox be left alone.
 *
 * @param undone when the operator ended it; the sandbox's timers start no earlier
 */
public record KeepMark(String id, Instant since, @Nullable Instant undone) {
  public KeepMark {
    requireNonNull(id);
    requireNonNull(since);
  }

  public KeepMark(String id, Instant since) {
    this(id, since, null);
  }

  @JsonIgnore
  public boolean isInForce() {
    return undone == null;
  }

  /**
   * Whether a timer that began then must start over. An undo in the future means that the clock was
   * set back.
   */
  public boolean restarts(@Nullable Instant timer, Instant now) {
    return undone != null && timer != null && timer.isBefore(undone) && !undone.isAfter(now);
  }
}
