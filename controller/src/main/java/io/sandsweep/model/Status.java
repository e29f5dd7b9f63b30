package io.sandsweep.model;

import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * What sandsweep is doing about one sandbox, or what it waits for. The name is in the JSON, so it
 * must not change.
 */
public sealed interface Status {
  default String name() {
    return getClass().getSimpleName();
  }

  /** It has not ended, or it is not known to have. */
  record LeftAlone() implements Status {}

  /** Only an operator can tell whether it has ended, by naming it to {@code clean}. */
  record NeedsConfirmation(Subject subject) implements Status {}

  record NothingLeft() implements Status {}

  /** Only its directory is left, which the orchestrator removes while it lists the sandbox. */
  record DirectoryStillListed() implements Status {}

  /** {@code what} says which files stay. */
  record FilesKept(String what) implements Status {}

  /** The orchestrator has until then to tear it down by itself. */
  record InGrace(Instant until) implements Status {}

  record InRetention(Duration period, Instant until) implements Status {}

  record RetentionPaused(Duration period, String why) implements Status {}

  /** The search for the users of its directory comes next. */
  record RetentionOver() implements Status {}

  /** Nothing is in the way of these steps. */
  record Ready(List<Action> steps) implements Status {}

  record TearingDown() implements Status {}

  record StepFailed(Action step, String error) implements Status {}

  /** A guard forbids the next step. */
  sealed interface Blocked extends Status {}

  record CannotExamine(String error) implements Blocked {}

  record ProcessesStillRun() implements Blocked {}

  record ReportedRunning() implements Blocked {}

  /** A mount elsewhere has its files as the source. */
  record FilesInUse() implements Blocked {}

  /** A mount namespace that may use its files cannot be examined. */
  record FilesMayBeInUse() implements Blocked {}

  record HeldDirectory() implements Blocked {}

  /** A process that may use its directory cannot be examined. */
  record DirectoryMayBeHeld() implements Blocked {}

  record InTreeBind() implements Blocked {}

  /** An unmount would also unmount {@code victim}, which is outside the sandbox. */
  record SharedMount(HostPath victim) implements Blocked {}

  record RecordKept(VolumeCause.RecordKept why) implements Blocked {}

  record DetachedInUse(String path) implements Blocked {}

  record StepHangs(Action step, HostPath path) implements Blocked {}
}
