package io.sandsweep.records;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Subject;
import io.sandsweep.model.Workload;
import io.sandsweep.model.records.Hold;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.sandbox.status.Forecast;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Who has held up which teardown on a node, in any mode. Immutable.
 *
 * @param from since when it is complete; null if no controller has kept it yet
 */
public record HoldRecord(@Nullable Instant from, List<Hold> holds) {
  public static final HoldRecord EMPTY = new HoldRecord(null, List.of());

  static final int MAX_HOLDS = 1000;

  /** A program that takes a new name every time must not fill the record. */
  static final int MAX_OF_A_SANDBOX = 8;

  /** Never blocks. */
  interface Manifests {
    /** Empty if it is not known, or not yet. */
    Optional<Workload.Manifest> of(String sandboxId, String name);

    /** The same, without asking. */
    default Optional<Workload.Manifest> known(String sandboxId) {
      return Optional.empty();
    }
  }

  boolean differsFrom(HoldRecord saved) {
    return !Objects.equals(from, saved.from)
        || holds.size() != saved.holds.size()
        || !Set.copyOf(holds).containsAll(saved.holds);
  }

  HoldRecord after(Forecast forecast, Causes causes, Manifests manifests, Instant now) {
    var before = new HashMap<Hold.Key, Hold>();
    var ofSandbox = new HashMap<String, Integer>();
    for (Hold hold : holds) {
      before.put(hold.key(), hold);
      ofSandbox.merge(hold.id(), 1, Integer::sum);
    }
    var next = new LinkedHashMap<Hold.Key, Hold>();
    long room = MAX_HOLDS - holds.stream().filter(it -> it.ended() == null).count();
    for (var all = forecast.held().filter(causes::isToBlame).iterator(); all.hasNext(); ) {
      Forecast.Held held = all.next();
      Hold.Cause plain = causes.withoutManifest(held);
      Optional<String> sandbox = causes.sandboxOf(held);
      var key = new Hold.Key(idOf(held), sandbox.map(Bounds::text).orElse(plain.workload().name()));
      Hold old = before.get(key);
      if (next.containsKey(key)
          || (old == null && ofSandbox.merge(key.id(), 1, Integer::sum) > MAX_OF_A_SANDBOX)
          || ((old == null || old.ended() != null) && room-- <= 0)) {
        continue;
      }
      Hold.Cause cause =
          sandbox
              .flatMap(id -> manifests.of(id, requireNonNullElse(held.by().sandbox(), id)))
              .map(manifest -> causes.of(held, manifest))
              .orElse(old == null ? plain : old.cause());
      next.put(
          key,
          new Hold(
              key.id(),
              nameOf(held),
              key.source(),
              old == null
                  ? Bounds.text(
                      HolderText.describe(held.by(), Reader.onNode(causes.layout().platform())))
                  : old.holder(),
              cause,
              old == null ? now : old.since(),
              null));
    }
    Set<String> undecided = forecast.undecided();
    for (Hold hold : holds) {
      boolean stays = hold.ended() != null || undecided.contains(hold.id());
      next.putIfAbsent(hold.key(), named(stays ? hold : hold.endedAt(now), manifests));
    }
    Bounds.Trimmed<Hold> kept =
        Bounds.trim(
            List.copyOf(next.values()), Hold::ended, MAX_HOLDS, requireNonNullElse(from, now), now);
    return new HoldRecord(kept.from(), kept.entries());
  }

  /** A hold can end before its holder's manifest has been read. */
  private static Hold named(Hold hold, Manifests manifests) {
    return manifests
        .known(hold.source())
        .map(manifest -> Causes.bounded(manifest.workload()))
        .filter(workload -> !workload.equals(hold.cause().workload()))
        .map(hold::blaming)
        .orElse(hold);
  }

  /** The name of each teardown that is held, and for which the record has had no room. */
  List<String> unrecorded(Forecast forecast, Causes causes) {
    Set<String> seen =
        holds.stream()
            .filter(it -> it.ended() == null)
            .map(Hold::id)
            .collect(Collectors.toCollection(HashSet::new));
    var names = new ArrayList<String>();
    forecast
        .held()
        .filter(causes::isToBlame)
        .forEach(
            held -> {
              if (seen.add(idOf(held))) {
                names.add(nameOf(held));
              }
            });
    return names;
  }

  private static String idOf(Forecast.Held held) {
    Subject subject = held.subject();
    return Bounds.text(subject == null ? held.path().toString() : subject.id());
  }

  private static String nameOf(Forecast.Held held) {
    Subject subject = held.subject();
    return subject == null ? idOf(held) : Bounds.text(subject.name());
  }

  /** How many teardowns each workload holds now. */
  Map<Workload, Integer> open() {
    return holds.stream()
        .filter(hold -> hold.ended() == null)
        .collect(
            Collectors.groupingBy(
                hold -> hold.cause().workload(),
                Collectors.collectingAndThen(
                    Collectors.mapping(Hold::id, Collectors.toSet()), Set::size)));
  }
}
