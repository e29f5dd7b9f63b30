package io.sandsweep.reconcile.findings;

import io.sandsweep.model.Certainty;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Stage;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * Picks the one true cause from all the evidence about one thing. The first {@link Stage} that is
 * blocked has it, and whatever lies in a later one is a consequence. Pure.
 *
 * @param alsoBlocking the other obstacles that were seen in the same stage
 */
record Ranking(Diagnosis best, List<Diagnosis> alsoBlocking) {
  private static final int MOST_ALSO_BLOCKING = 2;

  /** The sort is stable, so among equals the one that was given first wins. */
  private static final Comparator<Diagnosis> BEST_FIRST =
      Comparator.comparing((Diagnosis it) -> it.cause().stage())
          .thenComparing(it -> it.cause().certainty());

  /** {@code evidence} must not be empty. */
  static Ranking of(List<Diagnosis> evidence) {
    // Two detectors may find the same thing.
    var seen = new HashSet<List<Object>>();
    List<Diagnosis> sorted =
        evidence.stream()
            .filter(it -> seen.add(List.of(it.cause().name(), it.place().path())))
            .sorted(BEST_FIRST)
            .toList();
    Diagnosis best = sorted.get(0);
    // Files at risk come first, but they must not hide what blocks the teardown.
    Stream<Diagnosis> blocker =
        sorted.stream()
            .filter(it -> it.cause().stage() != Stage.DATA)
            .limit(1)
            .filter(it -> !it.equals(best) && it.cause().certainty() != Certainty.ASSUMED);
    Stream<Diagnosis> equals =
        sorted.stream()
            .skip(1)
            .filter(
                it ->
                    it.cause().stage() == best.cause().stage()
                        && it.cause().certainty() == Certainty.SEEN);
    return new Ranking(best, Stream.concat(blocker, equals).limit(MOST_ALSO_BLOCKING).toList());
  }
}
