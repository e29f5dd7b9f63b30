package io.sandsweep.reconcile.plan;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * When a sandbox's grace and retention began. Immutable.
 *
 * @param idleSince since when it has been over and not in use; null while it is in use
 * @param retentionFrom moved on by every pause that has ended, so that a pause counts for nothing
 */
public record Timers(
    @Nullable Instant overSince,
    @Nullable Instant idleSince,
    @Nullable Instant retentionFrom,
    @Nullable Instant pausedSince) {
  public static final Timers NONE = new Timers(null, null, null);

  /** Of a sandbox that has not been in use since it was over. */
  public Timers(
      @Nullable Instant overSince, @Nullable Instant retentionFrom, @Nullable Instant pausedSince) {
    this(overSince, overSince, retentionFrom, pausedSince);
  }

  /** It is over and in use. Only its age counts, and the other timers start over afterwards. */
  public Timers inUse(Instant now) {
    return new Timers(notAfter(now, overSince), null, null, null);
  }

  /**
   * {@code retaining}: it is gone, has no mount, and cleaning is on. Otherwise that starts over.
   */
  public Timers over(boolean retaining, Instant now) {
    Instant since = notAfter(now, overSince);
    Instant idle = notAfter(now, idleSince);
    return retaining
        ? new Timers(
            since,
            idle,
            notAfter(now, retentionFrom),
            pausedSince == null ? null : notAfter(now, pausedSince))
        : new Timers(since, idle, null, null);
  }

  /** A time in the future means that the clock was set back. The timer then starts over. */
  private static Instant notAfter(Instant now, @Nullable Instant time) {
    return time == null || time.isAfter(now) ? now : time;
  }

  public Timers paused(Instant now) {
    return retentionFrom == null || pausedSince != null
        ? this
        : new Timers(overSince, idleSince, retentionFrom, now);
  }

  public Timers counting(Instant now) {
    return retentionFrom == null || pausedSince == null
        ? this
        : new Timers(overSince, idleSince, now.minus(retained(now)), null);
  }

  /** For a clock that was set forward: they then show the same time passed as before. */
  public Timers later(Duration by) {
    return new Timers(
        plus(overSince, by), plus(idleSince, by), plus(retentionFrom, by), plus(pausedSince, by));
  }

  private static @Nullable Instant plus(@Nullable Instant time, Duration by) {
    return time == null ? null : time.plus(by);
  }

  /** How long it has been ending or gone. */
  public Duration age(Instant now) {
    return between(overSince, now);
  }

  /** How long it has been over and not in use. */
  public Duration idle(Instant now) {
    return between(idleSince, now);
  }

  /** How much of the retention has passed. */
  public Duration retained(Instant now) {
    return between(retentionFrom, requireNonNullElse(pausedSince, now));
  }

  /** Never negative, though the clock can be set back. */
  private static Duration between(@Nullable Instant from, Instant to) {
    return from == null || from.isAfter(to) ? Duration.ZERO : Duration.between(from, to);
  }
}
