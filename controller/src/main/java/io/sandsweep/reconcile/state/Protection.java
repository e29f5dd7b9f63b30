package io.sandsweep.reconcile.state;

import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Risks;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * The state of a sandbox's markers. They have a machine of their own, the {@link Protector}, since
 * they must not wait for a read, an inspection or an attempt that hangs.
 *
 * @param alarmedAt the {@link Now#nanos} of the last sign that the sandbox may be ending
 * @param watched the processes whose exit would be such a sign
 * @param journaled what the journal says of the steps that are not done yet
 */
public record Protection(
    Outlook outlook,
    OptionalLong alarmedAt,
    List<Integer> watched,
    Set<Step.Content> journaled,
    Work work) {
  private static final Protection NONE =
      new Protection(Outlook.UNHEARD, OptionalLong.empty(), List.of(), Set.of(), new Idle());

  /** What the orchestrator last said. It stands while the orchestrator cannot be reached. */
  enum Outlook {
    /** Not even the node's mode is known yet. */
    UNHEARD,
    GOES_ON,
    ENDS
  }

  public sealed interface Work {}

  record Idle() implements Work {}

  public record Journaling(List<Step> steps) implements Work {}

  record Running(Permit permit) implements Work {}

  /** For a survey that begins after the {@link Now#sequence} {@code since}. */
  record Verifying(long since, List<Outcome.Done> done) implements Work {}

  /** {@code until} is a {@link Now#nanos}. */
  record BackingOff(long until) implements Work {}

  /** A marker that is there already was put there for a reason, which may still hold. */
  static Protection firstSeen(Risks risks, Now now) {
    return risks.markers().isEmpty() ? NONE : NONE.alarmed(now);
  }

  /** Whether a step is on its way, and has not failed. */
  public boolean isUnderWay() {
    return !(work instanceof Idle || work instanceof BackingOff);
  }

  Protection alarmed(Now now) {
    return new Protection(outlook, OptionalLong.of(now.nanos()), watched, journaled, work);
  }

  Protection with(Outlook other) {
    return other == outlook ? this : new Protection(other, alarmedAt, watched, journaled, work);
  }

  Protection watching(List<Integer> processes) {
    return processes.equals(watched)
        ? this
        : new Protection(outlook, alarmedAt, processes, journaled, work);
  }

  Protection withJournaled(Set<Step.Content> entries) {
    return new Protection(outlook, alarmedAt, watched, entries, work);
  }

  Protection with(Work other) {
    return new Protection(outlook, alarmedAt, watched, journaled, other);
  }

  /** Whether the last try to change a marker failed, and the next has yet to begin. */
  public boolean hasFailed() {
    return work instanceof BackingOff;
  }
}
