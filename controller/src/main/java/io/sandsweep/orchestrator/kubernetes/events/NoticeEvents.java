package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.util.TokenBucket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Makes an event of each notice while they are few, and one event of a flood. It does no I/O and
 * has no clock.
 */
final class NoticeEvents {
  /** How long a notice waits to see whether it is the first of a flood. */
  static final Duration GATHER = Duration.ofMillis(500);

  /** More than this within {@link #GATHER} is a flood. */
  static final int FEW = 5;

  /** A flood is summed up when it pauses for this long, or has lasted {@link #LONGEST}. */
  static final Duration QUIET = Duration.ofSeconds(3);

  static final Duration LONGEST = Duration.ofMinutes(1);

  private record Limits(TokenBucket singles, TokenBucket summaries) {
    Limits(ClockReading now) {
      this(
          new TokenBucket(Duration.ofSeconds(10), 2 * FEW, now.nanos()),
          new TokenBucket(LONGEST, 2, now.nanos()));
    }
  }

  /** Notices of one reason that have no event yet. Only the first few are kept. */
  private static final class Batch {
    final List<EventText> kept = new ArrayList<>();
    final ClockReading first;

    /** Whether it began before the flood that was last summed up had paused. */
    final boolean sequel;

    ClockReading last;
    int count;

    Batch(ClockReading now, boolean sequel) {
      this.sequel = sequel;
      first = now;
      last = now;
    }
  }

  private final EventOutbox outbox;
  private final Map<Reason, Batch> batches = new EnumMap<>(Reason.class);
  private final Map<Reason, Limits> limits = new EnumMap<>(Reason.class);
  private final Map<Reason, ClockReading> floodEnds = new EnumMap<>(Reason.class);

  NoticeEvents(EventOutbox outbox) {
    this.outbox = outbox;
  }

  void add(EventText notice, ClockReading now) {
    boolean sequel = !now.reached(floodEnds.getOrDefault(notice.reason(), now));
    Batch batch = batches.computeIfAbsent(notice.reason(), reason -> new Batch(now, sequel));
    batch.last = now;
    // One pod's many files must not make a flood that hides another pod's. Its first event leads to
    // all.
    if (notice.reason() == Reason.DATA_QUARANTINED
        && batch.kept.stream().anyMatch(it -> Objects.equals(it.subject(), notice.subject()))) {
      return;
    }
    if (++batch.count <= FEW) {
      batch.kept.add(notice);
    }
  }

  boolean isEmpty() {
    return batches.isEmpty();
  }

  /** Does what has fallen due. */
  void advance(ClockReading now) {
    batches.forEach((reason, batch) -> release(reason, batch, now));
    batches.values().removeIf(batch -> batch.count == 0);
  }

  private void release(Reason reason, Batch batch, ClockReading now) {
    Limits limit = limits.computeIfAbsent(reason, same -> new Limits(now));
    if (batch.count > FEW) {
      boolean over = now.reached(batch.last.plus(QUIET)) || now.reached(batch.first.plus(LONGEST));
      if (over && limit.summaries().tryTake(now.nanos())) {
        outbox.add(summary(reason, batch), false, now);
        floodEnds.put(reason, batch.last.plus(QUIET));
        batch.count = 0;
      }
    } else if (now.reached(batch.sequel ? batch.last.plus(QUIET) : batch.first.plus(GATHER))) {
      while (batch.count > 0 && limit.singles().tryTake(now.nanos())) {
        outbox.add(batch.kept.remove(0), false, now);
        batch.count--;
      }
    }
  }

  private static EventText summary(Reason reason, Batch batch) {
    List<String> names =
        batch.kept.stream()
            .map(EventText::subject)
            .filter(Objects::nonNull)
            .map(Subject::name)
            .distinct()
            .toList();
    return new EventText.OfFlood(
        reason, batch.count, Duration.ofNanos(batch.last.nanos() - batch.first.nanos()), names);
  }
}
