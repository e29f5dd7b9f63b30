package io.sandsweep.reconcile.findings;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Reason;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.NodeCommand;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.status.Finding;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Warns of a directory whose retention cannot run out, for a reason outside it. Pure. */
public final class PausedRemovals {
  private PausedRemovals() {}

  /** If so, time alone will make it a finding. */
  public static boolean isPaused(SandboxState state) {
    return state.verdict() instanceof Verdict.Over over
        && over.disposal().paused() != null
        && state.plan() instanceof Plan.Retention;
  }

  public static Optional<Finding> of(SandboxState state, Instant now) {
    if (!(state.verdict() instanceof Verdict.Over over)
        || !isPaused(state)
        || state.timers().age(now).compareTo(state.terms().stuckAfter()) < 0) {
      return Optional.empty();
    }
    return state.sandbox().roots().stream()
        .findFirst()
        .map(
            root ->
                new Finding(
                    Reason.DIRECTORY_STUCK,
                    state.subject(),
                    root,
                    requireNonNullElse(state.timers().overSince(), now),
                    "The directory %s is kept for as long as %s."
                        .formatted(root, over.disposal().paused()),
                    List.of(),
                    "Mend that, and the retention counts again. If it is so for good, "
                        + NodeCommand.clean(state.id(), "--now")));
  }
}
