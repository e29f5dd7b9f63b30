package io.sandsweep.reconcile.findings;

import io.sandsweep.model.DataCause;
import io.sandsweep.model.Place;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;

/** Finds files that never reached their volume, until they are in the quarantine. Pure. */
final class StrandedFiles {
  private StrandedFiles() {}

  /** Empty while sandsweep is moving them, unless that takes {@code --stuck-after}. */
  static Optional<Symptom> unlessBeingMoved(SandboxState state, Instant now) {
    boolean beingMoved =
        state.isAboutToBeTried()
            && state.history().hardFailure().isEmpty()
            && state.timers().age(now).compareTo(state.terms().stuckAfter()) < 0;
    if (beingMoved || !(state.verdict() instanceof Verdict.Over over)) {
      return Optional.empty();
    }
    var cause = new DataCause.StrandedFiles(over.keptMounts().isEmpty());
    return state.assessment().parts().stream()
        .filter(part -> part.fate() == Part.Fate.RESCUE)
        .min(Comparator.comparing(Part::path))
        .map(
            part ->
                Symptom.of(
                        cause,
                        part.volume() == null
                            ? Place.at(part.path())
                            : Place.of(part.volume(), part.path()))
                    .about(state.id()));
  }
}
