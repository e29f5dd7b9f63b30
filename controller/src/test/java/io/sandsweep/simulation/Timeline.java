package io.sandsweep.simulation;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** Simulated time, chance and the order of events. Everything follows from the seed. */
final class Timeline {
  private static final int TRACE_LINES = 60;
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  private static final class Event {
    final long at;
    final long order;
    Runnable task;

    Event(long at, long order, Runnable task) {
      this.at = at;
      this.order = order;
      this.task = task;
    }
  }

  final SplittableRandom random;
  private final PriorityQueue<Event> events =
      new PriorityQueue<>(
          (one, other) ->
              one.at != other.at
                  ? Long.compare(one.at, other.at)
                  : Long.compare(one.order, other.order));
  private final Deque<String> trace;
  private long nanos;
  private long order;
  private Duration wallOffset = Duration.ZERO;

  /** A trace costs more than the simulation, so a seed is traced only when it is run again. */
  Timeline(long seed, boolean traced) {
    random = new SplittableRandom(seed);
    trace = traced ? new ArrayDeque<>() : null;
  }

  long nanos() {
    return nanos;
  }

  Instant wall() {
    return START.plusNanos(nanos).plus(wallOffset);
  }

  /** The task that runs takes this long. */
  void spend(Duration time) {
    nanos += time.toNanos();
  }

  void setClock(Duration by) {
    wallOffset = wallOffset.plus(by);
  }

  /** A number that is higher each time, for saying which of two things came first. */
  long stamp() {
    return ++order;
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  Duration upTo(Duration most) {
    return Duration.ofNanos(random.nextLong(most.toNanos() + 1));
  }

  Runnable after(Duration delay, Runnable task) {
    var event = new Event(nanos + Math.max(0, delay.toNanos()), stamp(), task);
    events.add(event);
    return () -> event.task = null;
  }

  /** Returns whether {@code enough} came to hold. */
  boolean run(Duration period, BooleanSupplier enough) {
    long end = nanos + period.toNanos();
    for (int turns = 0; !enough.getAsBoolean(); turns++) {
      if (events.isEmpty() || events.peek().at > end) {
        nanos = Math.max(nanos, end);
        return false;
      }
      if (turns > 500_000) {
        throw new AssertionError("the controller spins");
      }
      Event next = events.remove();
      nanos = Math.max(nanos, next.at);
      if (next.task != null) {
        next.task.run();
      }
    }
    return true;
  }

  void note(Object... words) {
    if (trace != null) {
      trace.add(
          "%9.3f %s"
              .formatted(
                  nanos / 1e9,
                  Arrays.stream(words).map(String::valueOf).collect(Collectors.joining(" "))));
      if (trace.size() > Integer.getInteger("trace", TRACE_LINES)) {
        trace.remove();
      }
    }
  }

  String trace() {
    return String.join("\n", trace);
  }
}
