package io.sandsweep.reconcile.state;

import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.sandbox.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** Ends a look: chooses the resting phase, and sets the timers that will start the next. Pure. */
final class Rest {
  /**
   * Doubled for each attempt, from the first. A mount's retries would be too quick for a driver.
   */
  private static final Duration BUSY_DRIVER_PAUSE = Duration.ofMillis(250);

  private Rest() {}

  /** For a sandbox that is not over, or not this process's to tear down. */
  static Transition idle(SandboxState state, Now now) {
    Transition idle = Transition.to(state.with(new Phase.Idle()), new Effect.ResetBackoff());
    return state.verdict() instanceof Verdict.Wanted wanted && wanted.until() != null
        ? idle.and(List.of(at(wanted.until(), now)))
        : idle;
  }

  static Transition byPlan(SandboxState state, Now now) {
    Plan plan = state.plan();
    // A volume's record can be kept for days, so it needs no timer: the next resync checks it.
    if (plan instanceof Plan.Blocked blocked && blocked.obstacle() != Plan.Obstacle.KEPT_RECORD) {
      return Transition.to(state.with(new Phase.Blocked()), retry(state, false, now))
          .and(deadlines(state, now));
    }
    Instant until =
        plan instanceof Plan.Grace grace
            ? grace.until()
            : plan instanceof Plan.Retention retention ? retention.until() : null;
    Transition rest =
        until == null
            ? idle(state, now)
            : Transition.to(
                state.with(new Phase.Waiting()), new Effect.ResetBackoff(), at(until, now));
    return rest.and(deadlines(state, now));
  }

  /**
   * For when the inspection expired before the step ran, as happens in a long backlog. This skips
   * the rate limit for retries, at which such a backlog would take hours.
   */
  static Transition briefly(SandboxState state) {
    return Transition.to(state.with(new Phase.Waiting()), new Effect.SetTimer(Duration.ZERO));
  }

  static Transition backOff(SandboxState state, Now now) {
    History history = state.history();
    Effect retry =
        history.waitsForABusyDriver()
            ? new Effect.SetTimer(
                BUSY_DRIVER_PAUSE.multipliedBy(1L << history.attemptsWithoutProgress()))
            : retry(state, history.hardFailure().isPresent() && !state.isAboutToBeCovered(), now);
    return Transition.to(state.with(new Phase.BackingOff()), retry).and(deadlines(state, now));
  }

  private static Effect retry(SandboxState state, boolean slowly, Now now) {
    return Releases.isHeld(state, now) ? new Effect.Recheck() : new Effect.Retry(slowly);
  }

  /**
   * When it will have settled, when it will count as stuck, and when an escalation will be allowed.
   */
  private static List<Effect> deadlines(SandboxState state, Now now) {
    if (!state.plan().isDue()) {
      return List.of();
    }
    Duration untilStuck = state.terms().stuckAfter().minus(state.timers().age(now.time()));
    Duration untilSettled =
        state.mayHaveObstacles() && state.timers().idleSince() != null
            ? state.planner(now.time()).settlingLeft()
            : Duration.ZERO;
    return Stream.concat(
            Stream.of(untilStuck, untilSettled), state.escalation(now.time()).left().stream())
        .filter(left -> left.compareTo(Duration.ZERO) > 0)
        .map(left -> at(now.time().plus(left), now))
        .toList();
  }

  private static Effect at(Instant time, Now now) {
    // The timer's clock and the wall clock differ by a little, and arriving early would only
    // repeat.
    return new Effect.SetTimer(Duration.between(now.time(), time).plusMillis(1));
  }
}
