package io.sandsweep.sandbox;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Set;

/**
 * The mounts of a sandbox that is over, through which the orchestrator itself may delete.
 *
 * @param points these are unmounted without the grace, and are detached if they are busy
 * @param exposed the outermost that a deletion can reach and change. If they have to stay mounted,
 *     they are covered.
 * @param emptied those that it has deleted through already
 */
public record Endangered(Set<HostPath> points, List<Mount> exposed, List<Mount> emptied) {
  public static final Endangered NONE = new Endangered(Set.of(), List.of(), List.of());

  public boolean isEmpty() {
    return points.isEmpty();
  }

  public boolean contains(HostPath point) {
    return points.contains(point);
  }
}
