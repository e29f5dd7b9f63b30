package io.sandsweep.reconcile.findings;

import io.sandsweep.model.Reason;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.TracedHolder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Turns the symptoms that last into findings. Much that looks wrong is only half way: a volume is
 * staged before a pod has it, and a container's mounts come before its process. No I/O, no clock.
 */
public final class Findings {
  /** On top of the usual wait, for a symptom that a starting workload may account for. */
  static final Duration START_UP = Duration.ofMinutes(10);

  /**
   * What an audit comes to.
   *
   * @param lasting the symptoms behind the findings, and those that are only possible causes
   * @param nextDue when to look again, because a symptom will then have lasted long enough
   */
  public record Review(List<Finding> findings, List<Symptom> lasting, Optional<Instant> nextDue) {}

  private record Sighting(Instant since, boolean reported) {}

  private final Layout layout;
  private final Function<String, Optional<SandboxState>> sandboxes;
  private final Duration patience;
  private Map<String, Sighting> sightings = Map.of();

  public Findings(
      Layout layout, Function<String, Optional<SandboxState>> sandboxes, Duration patience) {
    this.layout = layout;
    this.sandboxes = sandboxes;
    this.patience = patience;
  }

  /** Which symptoms a {@link #review} at this time would report. Any thread may use the result. */
  public Predicate<Symptom> lastingAt(Desired.Known known, Instant now) {
    Map<String, Sighting> seen = sightings;
    return symptom -> {
      Sighting before = seen.getOrDefault(symptom.key(), new Sighting(now, false));
      return before.reported || !now.isBefore(before.since.plus(patienceWith(symptom, known)));
    };
  }

  /** {@code symptoms} is all that an audit has found now. */
  public Review review(List<Symptom> symptoms, Desired.Known known, Instant now) {
    var current = new HashMap<String, Sighting>();
    var findings = new ArrayList<Finding>();
    var lasting = new ArrayList<Symptom>();
    var due = new ArrayList<Instant>();
    for (Symptom symptom : Stream.concat(symptoms.stream(), known.symptoms().stream()).toList()) {
      Sighting before = sightings.getOrDefault(symptom.key(), new Sighting(now, false));
      if (before.since.isAfter(now)) {
        // The clock was set back.
        before = new Sighting(now, before.reported);
      }
      Instant ripe = before.since.plus(patienceWith(symptom, known));
      // Once reported it stays so: the next workload to start must not end it.
      boolean reported = before.reported || !now.isBefore(ripe);
      if (current.put(symptom.key(), new Sighting(before.since, reported)) != null) {
        continue;
      }
      if (reported) {
        lasting.add(symptom);
        if (symptom.reason() != Reason.POD_OVERDUE) {
          findings.add(finding(symptom, before.since));
        }
      } else {
        due.add(ripe);
      }
    }
    sightings = current;
    return new Review(findings, lasting, due.stream().min(Instant::compareTo));
  }

  private Duration patienceWith(Symptom symptom, Desired.Known known) {
    return switch (symptom.reason()) {
      // A warning that comes after the loss is of no use.
      case DATA_AT_RISK, VOLUMES_SHARE_DEVICE -> Duration.ZERO;
      // The pod has had its own wait.
      case POD_OVERDUE -> Duration.ZERO;
      default -> known.mayBeStarting(symptom) ? patience.plus(START_UP) : patience;
    };
  }

  private Finding finding(Symptom symptom, Instant since) {
    List<TracedHolder> tracedHolders =
        symptom.holders().stream()
            .map(holder -> TracedHolder.trace(holder, layout, this::nameOf))
            .toList();
    return new Finding(
        symptom.reason(),
        Optional.ofNullable(symptom.sandbox())
            .flatMap(sandboxes)
            .map(SandboxState::subject)
            .orElse(null),
        symptom.path(),
        since,
        symptom.summary(),
        tracedHolders,
        advice(symptom, tracedHolders));
  }

  /** Ending a holder comes first. An event has room for one such remedy beside the advice. */
  private String advice(Symptom symptom, List<TracedHolder> holders) {
    if (symptom.advice().isEmpty()) {
      return TracedHolder.remedies(holders, layout);
    }
    return holders.isEmpty()
        ? symptom.advice()
        : holders.get(0).remedy(layout) + " " + symptom.advice();
  }

  private String nameOf(String id) {
    return sandboxes.apply(id).map(state -> state.verdict().name()).orElse(id);
  }
}
