package io.sandsweep.reconcile;

import io.sandsweep.util.Alarm;
import io.sandsweep.util.Scheduler;
import io.sandsweep.util.TokenBucket;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One kind of I/O that serves many sandboxes at once. At most one call is in flight, and whoever
 * asks meanwhile waits for the next. Not thread-safe.
 */
final class Batcher {
  /** The key under which the node as a whole waits. No sandbox has an empty id. */
  static final String NODE = "";

  /** Starts one call, and runs {@code finished} once its answer has been dealt with. */
  interface Call {
    void start(List<String> waiters, Runnable finished);
  }

  private final Scheduler scheduler;
  private final Predicate<String> stillWaits;
  private final Call call;
  private final Alarm next;
  private final Set<String> waiters = new LinkedHashSet<>();

  private @Nullable TokenBucket rate;
  private int firstSize = Integer.MAX_VALUE;
  private int served;
  private int serving;
  private boolean overdue;
  private OptionalLong began = OptionalLong.empty();

  Batcher(Scheduler scheduler, Predicate<String> stillWaits, Call call) {
    this.scheduler = scheduler;
    this.stillWaits = stillWaits;
    this.call = call;
    this.next = new Alarm(scheduler, this::start);
  }

  /** Each call takes a token. */
  Batcher limitedBy(TokenBucket tokens) {
    rate = tokens;
    return this;
  }

  /**
   * Splits many waiters into batches that start at this size and then double, so that the first
   * ones get an early answer.
   */
  Batcher doublingFrom(int size) {
    firstSize = size;
    return this;
  }

  void add(String key) {
    add(key, Duration.ZERO);
  }

  /** {@code patience} is how long the call may be put off, for others to join it. */
  void add(String key, Duration patience) {
    waiters.add(key);
    next.within(patience);
  }

  /** How many wait, or are being served. */
  int backlog() {
    return waiters.size() + serving;
  }

  boolean isInFlight() {
    return began.isPresent();
  }

  /** Zero while no call is in flight. */
  Duration inFlightFor() {
    return began.isPresent()
        ? Duration.ofNanos(scheduler.nanos() - began.getAsLong())
        : Duration.ZERO;
  }

  private void start() {
    overdue = began.isPresent();
    if (overdue) {
      return;
    }
    waiters.removeIf(key -> !key.equals(NODE) && !stillWaits.test(key));
    if (waiters.isEmpty()) {
      served = 0;
      return;
    }
    if (rate != null && !rate.tryTake(scheduler.nanos())) {
      next.within(rate.delay(scheduler.nanos()));
      return;
    }
    List<String> batch = waiters.stream().limit(Math.max(firstSize, served)).toList();
    batch.forEach(waiters::remove);
    overdue = !waiters.isEmpty();
    served = overdue ? served + batch.size() : 0;
    began = OptionalLong.of(scheduler.nanos());
    serving = batch.size();
    call.start(
        batch,
        () -> {
          began = OptionalLong.empty();
          serving = 0;
          if (overdue) {
            next.within(Duration.ZERO);
          }
        });
  }
}
