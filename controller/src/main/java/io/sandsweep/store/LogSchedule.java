package io.sandsweep.store;

import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that the heap holds of one sandbox's logs: where they are, what they take, and when to look
 * again. The kernel announces files. Looking again finds what it does not announce: the sandbox's
 * name, a deleted file that its writer still fills, and a failure that is over.
 */
final class LogSchedule {
  static final Duration SOONEST = Duration.ofSeconds(1);

  private static final Duration LATEST_WHILE_ON_THE_NODE = Duration.ofMinutes(1);
  private static final Duration LATEST = Duration.ofMinutes(10);

  final String id;

  /** The name of its directory among the logs; null once that has gone. */
  @Nullable HostPath directory;

  /** Whether the journal says that its logs are kept. */
  boolean isJournaled;

  /** So many files take time to look at, so its news waits for the next second. */
  boolean isCrowded;

  LogLimits.@Nullable Usage usage;

  private @Nullable Instant changed;
  private Instant due = Instant.MIN;

  LogSchedule(String id) {
    this.id = id;
  }

  /** The longer nothing has changed, the longer the next look can wait. */
  void looked(boolean sawAChange, Instant now) {
    if (changed == null) {
      changed = Optional.ofNullable(usage).map(LogLimits.Usage::oldest).orElse(now);
    }
    if (sawAChange) {
      changed = now;
    }
    Duration latest = directory == null ? LATEST : LATEST_WHILE_ON_THE_NODE;
    Duration quiet = Duration.between(changed, now);
    due = now.plus(quiet.compareTo(latest) > 0 ? latest : quiet);
  }

  void lookSoon() {
    due = Instant.MIN;
  }

  /** Also after the clock was set back. */
  boolean isDue(Instant now) {
    return !due.isAfter(now) || due.isAfter(now.plus(LATEST));
  }
}
