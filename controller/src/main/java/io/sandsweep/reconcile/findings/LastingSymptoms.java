package io.sandsweep.reconcile.findings;

import io.sandsweep.model.Certainty;
import io.sandsweep.model.Reason;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Desired;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Picks the symptoms that last. Much that looks wrong is only half way: a volume is staged before a
 * pod has it, and a container's mounts come before its process. No I/O, no clock.
 */
public final class LastingSymptoms {
  /** On top of the usual wait, for a symptom that a starting workload may account for. */
  static final Duration START_UP = Duration.ofMinutes(10);

  public record Lasting(Symptom symptom, Instant since) {}

  /** {@code nextDue} is when to look again, because a symptom will then have lasted long enough. */
  public record Review(List<Lasting> lasting, Optional<Instant> nextDue) {}

  private record Sighting(Instant since, boolean hasLasted) {}

  private final Duration patience;
  private Map<String, Sighting> sightings = Map.of();

  public LastingSymptoms(Duration patience) {
    this.patience = patience;
  }

  /**
   * Which symptoms a {@link #review} at this time would pick. Any thread may use the result.
   *
   * @param late the ids of the workloads whose teardown is late
   */
  public Predicate<Symptom> lastingAt(Desired.Known known, Set<String> late, Instant now) {
    Map<String, Sighting> seen = sightings;
    return symptom -> {
      Sighting before = seen.getOrDefault(symptom.key(), new Sighting(now, false));
      return before.hasLasted
          || !now.isBefore(before.since.plus(patienceWith(symptom, known, late)));
    };
  }

  /** Which symptoms the last {@link #review} picked. Any thread may use the result. */
  public Predicate<Symptom> reported() {
    Map<String, Sighting> seen = sightings;
    return symptom -> {
      Sighting last = seen.get(symptom.key());
      return last != null && last.hasLasted;
    };
  }

  /** {@code symptoms} is all that an audit has found now. */
  public Review review(List<Symptom> symptoms, Desired.Known known, Set<String> late, Instant now) {
    var current = new HashMap<String, Sighting>();
    var lasting = new ArrayList<Lasting>();
    var due = new ArrayList<Instant>();
    for (Symptom symptom : Stream.concat(symptoms.stream(), known.symptoms().stream()).toList()) {
      Sighting before = sightings.getOrDefault(symptom.key(), new Sighting(now, false));
      if (before.since.isAfter(now)) {
        // The clock was set back.
        before = new Sighting(now, before.hasLasted);
      }
      Instant ripe = before.since.plus(patienceWith(symptom, known, late));
      // Once it has lasted it stays so: the next workload to start must not end it.
      boolean hasLasted = before.hasLasted || !now.isBefore(ripe);
      if (current.put(symptom.key(), new Sighting(before.since, hasLasted)) != null) {
        continue;
      }
      if (hasLasted) {
        lasting.add(new Lasting(symptom, before.since));
      } else {
        due.add(ripe);
      }
    }
    sightings = current;
    return new Review(lasting, due.stream().min(Instant::compareTo));
  }

  private Duration patienceWith(Symptom symptom, Desired.Known known, Set<String> late) {
    Reason reason = symptom.cause().reason();
    // A warning that comes after the loss is of no use.
    boolean isUrgent =
        reason == Reason.DATA_AT_RISK
            || reason == Reason.DATA_LOST
            || reason == Reason.VOLUMES_SHARE_DEVICE;
    boolean hasHadItsWait =
        symptom.cause().certainty() == Certainty.REPORTED
            || (symptom.sandbox() != null && late.contains(symptom.sandbox()));
    if (isUrgent || hasHadItsWait) {
      return Duration.ZERO;
    }
    return known.mayBeStarting(symptom) ? patience.plus(START_UP) : patience;
  }
}
