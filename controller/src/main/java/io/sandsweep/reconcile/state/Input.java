package io.sandsweep.reconcile.state;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All that can happen to a sandbox. Every {@code began} is a {@link Now#sequence}. */
public sealed interface Input {

  /**
   * The node was surveyed.
   *
   * @param desired null if only a fresh read can say what is wanted on the node as it now is
   * @param resync whether sandboxes that wait for nothing in particular are looked at too
   */
  record Surveyed(Observed node, @Nullable DesiredView desired, long began, boolean resync)
      implements Input {}

  /** The watch mentioned the sandbox or the node, broke, or came back. */
  record WatchEvent() implements Input {}

  record ReadDone(DesiredView desired) implements Input {}

  /**
   * A survey, a read or an inspection failed, or showed that this is not the orchestrator's node.
   */
  record CannotKnow(String reason) implements Input {}

  record Inspected(Inspection inspection, long began) implements Input {}

  /** {@code written} are on disk; {@code failure} says why the next is not. */
  record Persisted(List<Step> written, Outcome.@Nullable Failed failure, long began)
      implements Input {}

  /** {@code cancelled}: it stopped early, because its permit was revoked or had expired. */
  record AttemptEnded(Permit permit, List<Outcome> outcomes, boolean cancelled) implements Input {}

  /** One call has not returned. The attempt takes no further step, and ends when that call does. */
  record AttemptHung(Permit permit, List<Outcome> outcomes, Step.OnMount call) implements Input {}

  record HoldersFound(Map<Mount, List<Holder>> holders) implements Input {}

  /** These exited or let go. A cgroup that empties stands for all its tasks, named or not. */
  record HolderReleased(Set<Holder> holders) implements Input {}

  record TimerFired() implements Input {}

  record ClockSetForward(Duration by) implements Input {}

  record PolicyChanged(Terms terms) implements Input {}

  /** For the {@link Protector} alone. */
  sealed interface OfProtection extends Input {}

  /** The watch says that it is deleted or has finished. */
  record Ending() implements OfProtection {}

  /** One of {@link Protection#watched} has. */
  record ProcessExited() implements OfProtection {}

  /** As {@link Persisted}. */
  record MarkersJournaled(List<Step> written, Outcome.@Nullable Failed failure)
      implements OfProtection {}

  record ProtectionTimerFired() implements OfProtection {}
}
