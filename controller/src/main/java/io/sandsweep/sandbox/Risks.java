package io.sandsweep.sandbox;

import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Set;

/**
 * What a survey shows of the files that would be lost if a sandbox ended now.
 *
 * @param markers those that are in place. See {@link Hazard#marker}.
 * @param processes the first of each container, if there is a hazard. An exit may be the end.
 */
public record Risks(List<Hazard> hazards, Set<HostPath> markers, List<Integer> processes) {
  public static final Risks NONE = new Risks(List.of(), Set.of(), List.of());

  public boolean isEmpty() {
    return hazards.isEmpty() && markers.isEmpty();
  }
}
