package io.sandsweep.records;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.tree.TreeSize;
import io.sandsweep.model.Action;
import io.sandsweep.sandbox.status.Forecast;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The steps that {@code clean} would take on a node that observes, and would have taken. Immutable.
 *
 * @param from since when it is complete; null if the node has never observed
 * @param seen when the open steps were last known to be planned
 */
public record PlanRecord(@Nullable Instant from, Instant seen, List<PlannedStep> steps) {
  public static final PlanRecord EMPTY = new PlanRecord(null, Instant.EPOCH, List.of());

  static final int MAX_STEPS = 4000;

  /** So that one sandbox with thousands of mounts or stray files cannot fill the record. */
  static final int MAX_OF_A_KIND = 32;

  /**
   * The record after one forecast.
   *
   * @param counts all the forecast's steps, recorded or not
   * @param unrecorded those for which there was no room
   * @param unmeasured some of those whose files have not been counted yet
   */
  record Update(
      PlanRecord next,
      Map<Action, Integer> counts,
      int unrecorded,
      List<Forecast.Previewed> unmeasured) {}

  private static final int MEASURED_AT_ONCE = 500;

  /** Whether a restart would lose something, if {@code saved} is what is on disk. */
  boolean differsFrom(PlanRecord saved) {
    return !Objects.equals(from, saved.from)
        || steps.size() != saved.steps.size()
        || !Set.copyOf(steps).containsAll(saved.steps)
        || steps.stream()
            .anyMatch(it -> it.ended() == null && it.isDueAt(seen) && !it.isDueAt(saved.seen));
  }

  Update after(Forecast forecast, Instant now) {
    var before = new HashMap<PlannedStep.Key, PlannedStep>();
    steps.forEach(step -> before.put(step.key(), step));
    var next = new LinkedHashMap<PlannedStep.Key, PlannedStep>();
    var counts = new EnumMap<Action, Integer>(Action.class);
    var ofSandbox = new EnumMap<Action, Integer>(Action.class);
    var unmeasured = new ArrayList<Forecast.Previewed>();
    long room = MAX_STEPS - steps.stream().filter(it -> it.ended() == null).count();
    int unrecorded = 0;
    String sandbox = "";
    for (var previews = forecast.steps().iterator(); previews.hasNext(); ) {
      Forecast.Previewed preview = previews.next();
      if (!preview.subject().id().equals(sandbox)) {
        sandbox = preview.subject().id();
        ofSandbox.clear();
      }
      counts.merge(preview.action(), 1, Integer::sum);
      PlannedStep.Key key = keyOf(preview);
      if (next.containsKey(key)) {
        continue;
      }
      PlannedStep old = before.get(key);
      boolean isOpen = old != null && old.ended() == null;
      if (ofSandbox.merge(preview.action(), 1, Integer::sum) > MAX_OF_A_KIND
          || (!isOpen && room-- <= 0)) {
        unrecorded++;
        continue;
      }
      PlannedStep step = planned(preview, isOpen ? old : null, now);
      next.put(key, step.equals(old) ? old : step);
      if (step.files() == null
          && !preview.files().isEmpty()
          && unmeasured.size() < MEASURED_AT_ONCE) {
        unmeasured.add(preview);
      }
    }
    Set<String> undecided = forecast.undecided();
    for (PlannedStep step : steps) {
      if (step.ended() != null || undecided.contains(step.id())) {
        next.putIfAbsent(step.key(), step);
      } else if (step.isDueAt(seen)) {
        // One that went before it was due is dropped: clean would not have taken it.
        next.putIfAbsent(step.key(), step.endedAt(now));
      }
    }
    Bounds.Trimmed<PlannedStep> kept =
        Bounds.trim(
            List.copyOf(next.values()),
            PlannedStep::ended,
            MAX_STEPS,
            requireNonNullElse(from, now),
            now);
    return new Update(
        new PlanRecord(kept.from(), now, kept.entries()), counts, unrecorded, unmeasured);
  }

  static PlannedStep.Key keyOf(Forecast.Previewed preview) {
    return new PlannedStep.Key(
        Bounds.text(preview.subject().id()),
        preview.action().label(),
        Bounds.text(preview.path().toString()));
  }

  private static PlannedStep planned(
      Forecast.Previewed preview, @Nullable PlannedStep old, Instant now) {
    Instant clearSince = null;
    Instant due = null;
    if (preview.waitsFor() == null) {
      // A time in the future means that the clock was set back.
      Instant earlier = old == null ? null : old.clearSince();
      clearSince = earlier == null || earlier.isAfter(now) ? now : earlier;
      due = Collections.max(List.of(preview.notBefore(), clearSince.plus(preview.retention())));
      if (old != null && old.isDueAt(now) && !due.isAfter(now)) {
        due = old.due();
      }
    }
    PlannedStep.Key key = keyOf(preview);
    Long measured = old == null ? null : old.bytes();
    return new PlannedStep(
        key.id(),
        Bounds.text(preview.subject().name()),
        key.step(),
        key.path(),
        Bounds.text(preview.reason()),
        // The holder stays on record after it has let go.
        preview.heldBy() == null && old != null
            ? old.heldBy()
            : Bounds.textOrNull(preview.heldBy()),
        Bounds.textOrNull(preview.waitsFor()),
        clearSince,
        due,
        null,
        preview.files().isEmpty() ? Long.valueOf(0) : measured,
        old == null ? null : old.files());
  }

  PlanRecord measured(Map<PlannedStep.Key, TreeSize.Total> sizes) {
    return new PlanRecord(
        from,
        seen,
        steps.stream()
            .map(it -> sizes.containsKey(it.key()) ? it.measured(sizes.get(it.key())) : it)
            .toList());
  }
}
