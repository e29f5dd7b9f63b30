package io.sandsweep.model;

import java.util.List;
import java.util.Objects;

/**
 * Why something is wrong. Each kind is a record with a {@link Rank}. Its name is the {@code cause}
 * of the JSON and the events, so it must not change.
 */
public sealed interface Cause
    permits ContainerCause, DataCause, NodeCause, PodCause, TeardownCause, VolumeCause {

  default String name() {
    return getClass().getSimpleName();
  }

  default Reason reason() {
    return rank().reason();
  }

  default Stage stage() {
    return rank().stage();
  }

  default Certainty certainty() {
    return rank().certainty();
  }

  /** What to do about it, in order. */
  default List<Remedy> remedies(Situation situation) {
    return situation.releaseHolders();
  }

  /** What it turns out to be, if something is found to keep its mount busy. */
  default Cause whenHeld() {
    return this;
  }

  private Rank rank() {
    return Objects.requireNonNull(getClass().getAnnotation(Rank.class));
  }
}
