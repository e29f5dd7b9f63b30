package io.sandsweep.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.Observed;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.reconcile.state.Terms;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.store.Detached;
import io.sandsweep.store.KeepMark;
import io.sandsweep.store.Notes;
import io.sandsweep.store.Remembered;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The state of every sandbox on the node, and what is remembered of those that have left it. */
final class SandboxCache {
  private static final int MAX_DEPARTED = 256;

  private final Map<String, SandboxState> states = new LinkedHashMap<>();

  /** Oldest first. */
  private final Map<String, Remembered> absent = new LinkedHashMap<>();

  SandboxCache(List<Remembered> remembered) {
    remembered.forEach(sandbox -> absent.put(sandbox.id(), sandbox));
  }

  /** A live view. */
  Collection<SandboxState> all() {
    return Collections.unmodifiableCollection(states.values());
  }

  List<String> ids() {
    return List.copyOf(states.keySet());
  }

  Optional<SandboxState> get(String id) {
    return Optional.ofNullable(states.get(id));
  }

  boolean isIn(String id, Predicate<Phase> phase) {
    return get(id).filter(state -> phase.test(state.phase())).isPresent();
  }

  void put(SandboxState state) {
    states.put(state.id(), state);
  }

  String nameOf(String id) {
    return get(id).map(state -> state.verdict().name()).orElse(id);
  }

  List<Remembered> remembered() {
    return Stream.concat(absent.values().stream(), all().stream().map(SandboxState::remembered))
        .toList();
  }

  List<Detached> detached() {
    return all().stream().flatMap(state -> state.node().detached().stream()).toList();
  }

  /**
   * What a survey shows of each sandbox, by id. One with a detached mount or a hung call is there,
   * though its directory is gone.
   */
  Map<String, Observed> observe(Survey survey, List<Sandbox> found, Notes notes) {
    var marks = new HashMap<String, KeepMark>();
    notes.kept().forEach(mark -> marks.putIfAbsent(mark.id(), mark));
    Map<String, List<Detached>> detached =
        notes.detached().stream()
            .filter(mount -> mount.bootId().equals(survey.bootId()))
            .collect(Collectors.groupingBy(Detached::id));
    var present = new LinkedHashMap<String, Sandbox>();
    found.forEach(sandbox -> present.put(sandbox.id(), sandbox));
    detached.forEach(
        (id, mounts) ->
            present.putIfAbsent(id, Observed.nothingOf(id, mounts.get(0).name()).sandbox()));
    all().stream()
        .filter(state -> !state.history().hung().isEmpty())
        .forEach(
            state ->
                present.putIfAbsent(
                    state.id(), Observed.nothingOf(state.id(), state.sandbox().name()).sandbox()));

    var observed = new LinkedHashMap<String, Observed>();
    present.forEach(
        (id, sandbox) ->
            observed.put(
                id,
                new Observed(
                    sandbox,
                    survey.mountsOf(sandbox),
                    detached.getOrDefault(id, List.of()),
                    marks.get(id))));
    return observed;
  }

  /** Gives a state to each that has none, with what was remembered of it. */
  void addNew(Map<String, Observed> observed, Function<String, Terms> terms, Now now) {
    Remembered lost = absent.remove(Remembered.LOST.id());
    Map<String, String> assumed = lost == null ? Map.of() : lost.facts();
    observed.forEach(
        (id, node) -> {
          if (!states.containsKey(id)) {
            Remembered before = requireNonNullElse(absent.remove(id), factsOnly(id, assumed));
            put(SandboxState.of(node, before, terms.apply(id), now));
          }
        });
    absent.values().removeIf(sandbox -> !sandbox.facts().containsKey(Verdict.REUSABLE_ID));
    absent.keySet().stream()
        .limit(Math.max(0, absent.size() - MAX_DEPARTED))
        .toList()
        .forEach(absent::remove);
  }

  void retire(SandboxState gone) {
    states.remove(gone.id());
    if (gone.verdict().facts().containsKey(Verdict.REUSABLE_ID)) {
      absent.put(gone.id(), factsOnly(gone.id(), gone.verdict().facts()));
    }
  }

  private static Remembered factsOnly(String id, Map<String, String> facts) {
    return new Remembered(id, null, null, null, facts);
  }
}
