package io.sandsweep.model;

import java.util.List;

/** One cause, where it is, who is behind it, and what to do. */
public record Diagnosis(
    Cause cause, Place place, List<TracedHolder> holders, List<Remedy> remedies) {
  public static Diagnosis of(Cause cause, Situation situation) {
    return new Diagnosis(cause, situation.place(), situation.holders(), cause.remedies(situation));
  }
}
