package io.sandsweep.reconcile;

import io.sandsweep.sandbox.Subject;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One try at a sandbox's steps. The loop makes it, a worker carries it out. */
final class Attempt {
  /** An attempt that waited this long for a worker acts on an inspection too old to trust. */
  private static final Duration SHELF_LIFE = Duration.ofSeconds(30);

  private final Subject subject;
  private final List<Step> steps;
  private final long madeAt = System.nanoTime();
  private volatile boolean revoked;
  private volatile @Nullable Progress progress;

  private record Progress(Step step, long since) {}

  Attempt(Subject subject, List<Step> steps) {
    this.subject = subject;
    this.steps = steps;
  }

  Subject subject() {
    return subject;
  }

  List<Step> steps() {
    return steps;
  }

  /** Stops it before its next system call. */
  void revoke() {
    revoked = true;
  }

  boolean isRevoked() {
    return revoked;
  }

  /** Whether it may go on to this step. */
  boolean begin(Step step) {
    long now = System.nanoTime();
    if (progress == null && now - madeAt > SHELF_LIFE.toNanos()) {
      revoke();
    }
    progress = new Progress(step, now);
    return !revoked;
  }

  /** The step that it has been in for longer than {@code patience}. */
  Optional<Step> stalledIn(Duration patience) {
    return Optional.ofNullable(progress)
        .filter(at -> System.nanoTime() - at.since > patience.toNanos())
        .map(Progress::step);
  }
}
