package io.sandsweep.reconcile;

import java.time.Duration;
import java.util.function.DoubleSupplier;

/**
 * A delay that doubles from {@code first} to {@code slowest}. Jitter only shortens it, by up to a
 * quarter, so that nodes which fail together do not retry together.
 *
 * @param random uniform in [0, 1)
 */
record Backoff(Duration first, Duration slowest, DoubleSupplier random) {
  static final Backoff BUSY =
      new Backoff(Duration.ofMillis(1), Duration.ofSeconds(30), Math::random);
  static final Backoff UNKNOWN =
      new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30), Math::random);

  /** {@code failures} counts from 1. */
  Duration after(int failures) {
    double nanos =
        Math.min(Math.scalb((double) first.toNanos(), failures - 1), (double) slowest.toNanos());
    return Duration.ofNanos((long) (nanos * (1 - random.getAsDouble() / 4)));
  }
}
