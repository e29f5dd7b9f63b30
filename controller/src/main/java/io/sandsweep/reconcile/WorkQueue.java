package io.sandsweep.reconcile;

import io.sandsweep.util.Backoff;
import io.sandsweep.util.DutyCycleLimiter;
import io.sandsweep.util.TokenBucket;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * When to look at each sandbox again. A key has at most one timer and one retry, and taking it
 * cancels both. Retries share one token bucket and a twentieth of the time; timers are not retries
 * and skip both. Not thread-safe.
 */
final class WorkQueue {
  private static final Duration SLOWEST = Duration.ofSeconds(30);

  private static final Duration RECHECK = Duration.ofMinutes(1);
  private static final Duration TOKEN_INTERVAL = Duration.ofMillis(100);

  /**
   * The API can give a time that overflows a long. It is safe to cap it, because a look that comes
   * early only sets the timer again.
   */
  private static final Duration LONGEST_TIMER = Duration.ofDays(365);

  private static final int MOST_FAILURES = 64;
  private static final int TOKEN_BURST = 100;

  /** {@code retries} are among {@code keys}. */
  record Due(Set<String> keys, int retries) {}

  private final Backoff backoff;
  private final LongSupplier nanoClock;
  private final long origin;
  private final TokenBucket tokens;
  private final DutyCycleLimiter limiter =
      new DutyCycleLimiter(20, Duration.ofSeconds(3), SLOWEST, 0);
  private final Timetable timers = new Timetable();
  private final Timetable retries = new Timetable();

  /** Consecutive failures, of keys that have had one since they were last reset. */
  private final Map<String, Integer> failures = new HashMap<>();

  private long lastTaken;

  WorkQueue(DoubleSupplier random, LongSupplier nanoClock) {
    this.backoff = new Backoff(Duration.ofMillis(1), SLOWEST, random);
    this.nanoClock = nanoClock;
    this.origin = nanoClock.getAsLong();
    this.tokens = new TokenBucket(TOKEN_INTERVAL, TOKEN_BURST, 0);
  }

  /** Keeps the earlier of this and any timer that the key has. */
  void lookIn(String key, Duration delay) {
    timers.noLaterThan(key, now() + Collections.min(List.of(delay, LONGEST_TIMER)).toNanos());
  }

  /** {@code slowly} skips to the longest delay. */
  void retry(String key, boolean slowly) {
    int count = slowly ? MOST_FAILURES : Math.min(failures.getOrDefault(key, 0) + 1, MOST_FAILURES);
    failures.put(key, count);
    retries.remove(key);
    retries.noLaterThan(key, now() + backoff.after(count).toNanos());
  }

  /**
   * Replaces the key's retry. All such keys become due together, so that one look serves them all.
   */
  void recheck(String key) {
    long period = RECHECK.toNanos();
    retries.remove(key);
    timers.noLaterThan(key, (now() / period + 1) * period);
  }

  void resetBackoff(String key) {
    failures.remove(key);
  }

  void cancelTimers(String key) {
    timers.remove(key);
    retries.remove(key);
  }

  Due take() {
    long now = now();
    lastTaken = now;
    var keys = new LinkedHashSet<String>();
    int retried = 0;
    while (timers.isDue(now)) {
      String key = timers.takeFirst();
      keys.add(key);
      retries.remove(key);
    }
    while (retries.isDue(now) && limiter.restLeft(now).isZero() && tokens.tryTake(now)) {
      String key = retries.takeFirst();
      keys.add(key);
      timers.remove(key);
      retried++;
    }
    return new Due(keys, retried);
  }

  /**
   * For the looks that the last {@link #take} began. Costly ones come less often, and each then
   * serves more keys.
   */
  void spentOnRetries(Duration time) {
    limiter.spent(time, lastTaken);
  }

  /** How long until {@link #take} has something. */
  Optional<Duration> delay() {
    long now = now();
    Optional<Duration> retry =
        retries
            .delay(now)
            .map(
                delay -> Collections.max(List.of(delay, tokens.delay(now), limiter.restLeft(now))));
    return Stream.concat(timers.delay(now).stream(), retry.stream()).min(Comparator.naturalOrder());
  }

  private long now() {
    return nanoClock.getAsLong() - origin;
  }

  private static final class Timetable {
    private record Slot(long time, String key) {}

    private final Map<String, Long> times = new HashMap<>();
    private final NavigableSet<Slot> slots =
        new TreeSet<>(Comparator.comparingLong(Slot::time).thenComparing(Slot::key));

    void noLaterThan(String key, long time) {
      if (time < times.getOrDefault(key, Long.MAX_VALUE)) {
        remove(key);
        times.put(key, time);
        slots.add(new Slot(time, key));
      }
    }

    void remove(String key) {
      Long time = times.remove(key);
      if (time != null) {
        slots.remove(new Slot(time, key));
      }
    }

    boolean isDue(long now) {
      return !slots.isEmpty() && slots.first().time <= now;
    }

    String takeFirst() {
      String key = slots.first().key;
      remove(key);
      return key;
    }

    Optional<Duration> delay(long now) {
      return slots.isEmpty()
          ? Optional.empty()
          : Optional.of(Duration.ofNanos(Math.max(0, slots.first().time - now)));
    }
  }
}
