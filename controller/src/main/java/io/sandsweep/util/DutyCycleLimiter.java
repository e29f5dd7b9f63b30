package io.sandsweep.util;

import java.time.Duration;

/**
 * Keeps a recurring chore to a share of the time, however large the node makes it. Times are those
 * of {@link System#nanoTime}.
 */
public final class DutyCycleLimiter {
  private final TokenBucket milliseconds;
  private final long mostCharged;

  /**
   * A chore that may take one part in {@code parts}.
   *
   * @param burst how much of it is free after a quiet spell
   * @param longestRest what one turn can cost at most
   */
  public DutyCycleLimiter(int parts, Duration burst, Duration longestRest, long now) {
    milliseconds = new TokenBucket(Duration.ofMillis(parts), (int) burst.toMillis(), now);
    mostCharged = longestRest.toMillis() / parts;
  }

  public Duration restLeft(long now) {
    return milliseconds.delay(now);
  }

  /** A turn that did not wait for the rest is free. Charged, it could put the next off for ever. */
  public void spent(Duration time, long began) {
    if (restLeft(began).isZero()) {
      milliseconds.charge(Math.min(time.toMillis(), mostCharged), began);
    }
  }

  /** Charges a turn whether or not it waited, until the rest is as long as it can be. */
  public void spentOutOfTurn(Duration time, long now) {
    milliseconds.charge(Math.min(time.toMillis(), milliseconds.balance(now) + mostCharged), now);
  }
}
