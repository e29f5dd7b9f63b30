package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.sandbox.status.Reporter.Deliveries;
import io.sandsweep.util.Backoff;
import io.sandsweep.util.TokenBucket;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleSupplier;

/**
 * The events that the API does not yet have as they should be, and when to write which. It does no
 * I/O and has no clock. An open finding is tried for ever; the rest can be crowded out, or given
 * up.
 */
final class EventOutbox {
  static final int CAPACITY = 200;
  static final int BURST = 30;
  static final Duration INTERVAL = Duration.ofSeconds(2);

  /** About an hour's worth, after which the Event would have expired anyway. */
  static final int TRIES = 64;

  /** One Event's life. */
  static final class Entry {
    private EventDraft draft;
    private boolean exists;
    private int failures;
    private ClockReading due;

    private Entry(EventDraft draft, ClockReading due) {
      this.draft = draft;
      this.due = due;
    }

    EventDraft draft() {
      return draft;
    }

    /** Lower goes first, and is dropped last. */
    private int rank() {
      return draft.open() ? 0 : draft.text().reason().isWarning() ? 1 : 2;
    }
  }

  /** A request to make. The entry may move on from {@code draft} before the answer comes. */
  record Write(Entry entry, EventDraft draft, boolean create) {}

  enum Answer {
    WRITTEN,
    /** To a create: an earlier try got through after all. */
    EXISTS,
    /** To a patch: it has expired, or went with its namespace. */
    MISSING,
    /** To a create: the pod's namespace takes no events. */
    TURNED_AWAY,
    FAILED
  }

  private final Set<Entry> waiting = new LinkedHashSet<>();
  private final TokenBucket writes;
  private final Deliveries deliveries;
  private final Backoff backoff;
  private Instant lastTime = Instant.EPOCH;

  /** For any write that the API has refused. */
  static Backoff backoff(DoubleSupplier random) {
    return new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1), random);
  }

  EventOutbox(Deliveries deliveries, ClockReading now, DoubleSupplier random) {
    this.backoff = backoff(random);
    this.deliveries = deliveries;
    this.writes = new TokenBucket(INTERVAL, BURST, now.nanos());
  }

  Entry add(EventText text, boolean open, ClockReading now) {
    // An event's time names it and orders it, so it goes forward even if the clock does not.
    Instant time = now.wall().truncatedTo(ChronoUnit.MICROS);
    lastTime = time.isAfter(lastTime) ? time : lastTime.plus(1, ChronoUnit.MICROS);
    var entry = new Entry(EventDraft.of(text, lastTime, open), now);
    enqueue(entry);
    return entry;
  }

  /** An event that the last agent wrote. Nothing is sent until it changes. */
  Entry resume(EventText text, OpenEvents.Entry old, ClockReading now) {
    var entry = new Entry(new EventDraft(text, old.time(), true, old.onNode(), 1, old.time()), now);
    entry.exists = true;
    return entry;
  }

  void change(Entry entry, EventDraft draft) {
    entry.draft = draft;
    enqueue(entry);
  }

  /** A newer event takes this one's place. */
  void withdraw(Entry entry) {
    waiting.remove(entry);
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** Whether the API has refused an open finding three times running. */
  boolean isFailing() {
    return waiting.stream().anyMatch(entry -> entry.draft.open() && entry.failures >= 3);
  }

  Optional<Write> next(ClockReading now) {
    return waiting.stream()
        .filter(entry -> now.reached(entry.due))
        .min(
            Comparator.comparingInt(Entry::rank)
                .thenComparingLong(it -> it.due.nanos() - now.nanos()))
        .filter(entry -> writes.tryTake(now.nanos()))
        .map(entry -> new Write(entry, entry.draft, !entry.exists));
  }

  void answered(Write write, Answer answer, ClockReading now) {
    Entry entry = write.entry();
    entry.failures = answer == Answer.FAILED ? entry.failures + 1 : 0;
    switch (answer) {
      case WRITTEN -> {
        deliveries.count(Deliveries.Result.SENT);
        entry.exists = true;
        if (entry.draft.equals(write.draft())) {
          waiting.remove(entry);
        }
      }
      case EXISTS -> entry.exists = true;
      case MISSING -> {
        entry.exists = false;
        if (!entry.draft.open()) {
          waiting.remove(entry);
        }
      }
      case TURNED_AWAY -> entry.draft = entry.draft.movedToNode();
      case FAILED -> {
        deliveries.count(Deliveries.Result.FAILED);
        entry.due = now.plus(backoff.after(entry.failures));
        if (entry.failures >= TRIES && !entry.draft.open()) {
          drop(entry);
        }
      }
    }
  }

  private void enqueue(Entry entry) {
    waiting.add(entry);
    if (waiting.size() > CAPACITY) {
      waiting.stream()
          .filter(candidate -> !candidate.draft.open())
          .min(Comparator.comparingInt(candidate -> -candidate.rank()))
          .ifPresent(this::drop);
    }
  }

  private void drop(Entry entry) {
    waiting.remove(entry);
    deliveries.count(Deliveries.Result.DROPPED);
  }
}
