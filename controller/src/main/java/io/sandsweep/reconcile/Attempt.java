package io.sandsweep.reconcile;

import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Subject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One try at a sandbox's steps. The loop makes it, a worker carries it out. */
final class Attempt {
  /** After a wait this long, for a worker or for a server, its inspection is too old to trust. */
  private static final Duration SHELF_LIFE = Duration.ofSeconds(30);

  private final Subject subject;
  private final List<Step> steps;
  private volatile boolean revoked;

  // Guarded by this.
  private final List<Outcome> outcomes = new ArrayList<>();
  private @Nullable Step current;
  private long since = System.nanoTime();
  private boolean setAside;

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

  /** Stops it before its next change. */
  void revoke() {
    revoked = true;
  }

  boolean isRevoked() {
    return revoked;
  }

  /** Whether it may go on to this step. */
  synchronized boolean begin(Step step) {
    if (setAside || (current == null && !isStillCleared())) {
      return false;
    }
    current = step;
    since = System.nanoTime();
    return !revoked;
  }

  /** Asked between a lookup, which may have taken any time, and the change that it was for. */
  synchronized boolean isStillCleared() {
    if (hasWaited(SHELF_LIFE)) {
      revoke();
    }
    return !revoked;
  }

  synchronized void record(Outcome outcome) {
    outcomes.add(outcome);
  }

  /** Those that have come since the last call. */
  synchronized List<Outcome> takeOutcomes() {
    List<Outcome> taken = List.copyOf(outcomes);
    outcomes.clear();
    return taken;
  }

  /**
   * If it has been at one mount for longer than {@code patience}, that step is left to finish, and
   * becomes its last.
   */
  synchronized Optional<Step.OnMount> setAsideAfter(Duration patience) {
    if (current instanceof Step.OnMount stalled && hasWaited(patience)) {
      setAside = true;
      return Optional.of(stalled);
    }
    return Optional.empty();
  }

  private boolean hasWaited(Duration period) {
    return System.nanoTime() - since > period.toNanos();
  }
}
