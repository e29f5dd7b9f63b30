package io.sandsweep.reconcile.state;

import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.store.Detached;
import java.time.Duration;
import java.util.List;

/** All that a sandbox can ask for. The answer, if there is one, comes back as an {@link Input}. */
public sealed interface Effect {
  record RequestSurvey() implements Effect {}

  record Read() implements Effect {}

  record Inspect() implements Effect {}

  /** Journal the steps of its plan that have no entry yet. */
  record Persist() implements Effect {}

  record Run(Permit permit) implements Effect {}

  /** Stop that attempt before its next change. */
  record Cancel(Permit permit) implements Effect {}

  /** Lasts until the sandbox leaves its phase. Of several, the earliest fires. */
  record SetTimer(Duration delay) implements Effect {}

  /** A timer under the backoff and the rate limits. {@code slowly} skips to the longest delay. */
  record Retry(boolean slowly) implements Effect {}

  /** In place of a retry, while a holder is watched: a rare look, in case its release is missed. */
  record Recheck() implements Effect {}

  /**
   * Things have changed for the better, so the next {@link Retry} starts from the shortest delay.
   */
  record ResetBackoff() implements Effect {}

  /** These detached mounts have been released, and need no note any more. */
  record Forget(List<Detached> released) implements Effect {}

  /** Journal the steps of its {@link Protection.Journaling}. */
  record JournalMarkers() implements Effect {}

  /** A survey that starts no look of its own. */
  record SurveyNode(Duration patience) implements Effect {}

  record SetProtectionTimer(Duration delay) implements Effect {}

  /** For the reporters. */
  sealed interface Emit extends Effect {}

  record Journaled(Step step) implements Emit {}

  /** {@code again}: the attempt before failed in just this way. */
  record Attempted(Outcome outcome, boolean again) implements Emit {}

  record Confirmed(Outcome.Done done) implements Emit {}

  /** The files that were at risk have been deleted. */
  record Lost(Hazard hazard) implements Emit {}
}
