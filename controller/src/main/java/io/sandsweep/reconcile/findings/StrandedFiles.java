package io.sandsweep.reconcile.findings;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Reason;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.NodeCommand;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.status.Finding;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Warns of files that never reached their volume, until they are in the quarantine. Pure. */
public final class StrandedFiles {
  private StrandedFiles() {}

  /** Silent while sandsweep is moving them, unless that takes {@code --stuck-after}. */
  public static Optional<Finding> unlessBeingMoved(SandboxState state, Instant now) {
    boolean beingMoved =
        state.isAboutToBeTried()
            && state.history().hardFailure().isEmpty()
            && state.timers().age(now).compareTo(state.terms().stuckAfter()) < 0;
    return beingMoved ? Optional.empty() : of(state, now);
  }

  public static Optional<Finding> of(SandboxState state, Instant now) {
    if (!state.isOver()) {
      return Optional.empty();
    }
    return state.assessment().parts().stream()
        .filter(part -> part.fate() == Part.Fate.RESCUE)
        .min(Comparator.comparing(Part::path))
        .map(
            part ->
                new Finding(
                    Reason.DATA_AT_RISK,
                    state.subject(),
                    part.path(),
                    requireNonNullElse(state.timers().overSince(), now),
                    "There are %s, at %s. They may be the only copy, and the volume's driver or the orchestrator may delete them with that directory."
                        .formatted(part.why(), part.path()),
                    List.of(),
                    advice(state)));
  }

  /** Naming a sandbox to {@code clean} would also unmount what is kept mounted on purpose. */
  private static String advice(SandboxState state) {
    String copy = "Copy them out on the node.";
    return state.verdict() instanceof Verdict.Over over && !over.keptMounts().isEmpty()
        ? copy
        : copy
            + " Or, to move them to the quarantine and tear down the rest, "
            + NodeCommand.clean(state.id());
  }
}
