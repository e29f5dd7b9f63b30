package io.sandsweep.util;

import java.time.Duration;

/** A rate limit with a burst, on the caller's monotonic clock. Not thread-safe. */
public final class TokenBucket {
  private final long intervalNanos;
  private final long burstNanos;

  /** When the bucket will be full again. */
  private long fullAt;

  /** Starts full. {@code now}, here and below, is in the terms of {@link System#nanoTime}. */
  public TokenBucket(Duration interval, int burst, long now) {
    this.intervalNanos = interval.toNanos();
    this.burstNanos = intervalNanos * burst;
    this.fullAt = now;
  }

  /** How long until there is a token. */
  public Duration delay(long now) {
    return Duration.ofNanos(Math.max(0, fullAt - now + intervalNanos - burstNanos));
  }

  /** The tokens in it. Negative while it is in debt. */
  long balance(long now) {
    return (burstNanos - Math.max(0, fullAt - now)) / intervalNanos;
  }

  public boolean tryTake(long now) {
    if (!delay(now).isZero()) {
      return false;
    }
    charge(1, now);
    return true;
  }

  /** For work whose cost is known only afterwards. It may leave the bucket in debt. */
  public void charge(long tokens, long now) {
    fullAt = (fullAt - now > 0 ? fullAt : now) + tokens * intervalNanos;
  }
}
