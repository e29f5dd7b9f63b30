package io.sandsweep.records;

import io.sandsweep.sandbox.status.Forecast;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A forecast that says what a test tells it to. */
record Forecasts(List<Previewed> previewed, Set<String> undecided, List<Held> holds)
    implements Forecast {
  static final Forecasts NOTHING = new Forecasts(List.of(), Set.of(), List.of());

  static Forecasts ofSteps(List<Previewed> steps) {
    return new Forecasts(steps, Set.of(), List.of());
  }

  static Forecasts ofHolds(List<Held> holds) {
    return new Forecasts(List.of(), Set.of(), holds);
  }

  static Forecasts undecidedAbout(String id) {
    return new Forecasts(List.of(), Set.of(id), List.of());
  }

  @Override
  public Stream<Previewed> steps() {
    return previewed.stream();
  }

  @Override
  public Stream<Held> held() {
    return holds.stream();
  }

  @Override
  public Set<String> heldPlaces() {
    return holds.stream().map(held -> held.subject().id()).collect(Collectors.toSet());
  }

  @Override
  public Set<String> unprotected() {
    return Set.of();
  }

  @Override
  public Stream<Stuck> stuck() {
    return Stream.empty();
  }
}
