package io.sandsweep.sandbox;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Volume;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Where an orchestrator keeps its sandboxes on a node. It reads, on host threads, and needs no API.
 */
public interface Layout {

  /**
   * The agent's directory. The quarantine is made in it, and its disk is the one under pressure.
   */
  HostPath home();

  /** Every sandbox with a directory or a cgroup here. Enters no mount of any of them. */
  List<Sandbox> find(MountTable table) throws IOException;

  /**
   * Whether a mount could start or end a {@link Hazard} by coming or going. It is asked whenever
   * the table changes, of each mount point and of each whole row, so it only searches the text.
   */
  default boolean mayBearOnAHazard(String mount) {
    return false;
  }

  /**
   * Whether such mounts all came or went as part of ordinary starts and teardowns, which begin no
   * hazard. Enters no mount.
   *
   * @param before the table of the last survey
   */
  default boolean areRoutine(Set<Mount> came, Set<Mount> gone, MountTable before)
      throws IOException {
    return came.isEmpty() && gone.isEmpty();
  }

  /**
   * False only if the sandbox's own directory rules out a hazard. It is cheap, and may be unsure.
   */
  default boolean mayBeAtRisk(String id) throws IOException {
    return false;
  }

  /** False only if no trace of the sandbox is known to be left. It is cheap, and may be unsure. */
  default boolean mayRemain(String id) throws IOException {
    return true;
  }

  /** Accounts for everything in a sandbox's directories. Enters no mount. */
  List<Part> examine(Sandbox sandbox) throws IOException;

  /** The id of the sandbox whose top cgroup has this name. */
  Optional<String> ownerOfCgroup(String name);

  /** The id of the sandbox that a process with these cgroups belongs to: the outermost. */
  default Optional<String> ownerOf(List<HostPath> cgroups) {
    // No stream: every inspection asks this of every process.
    for (HostPath cgroup : cgroups) {
      for (HostPath name : cgroup.names()) {
        Optional<String> owner = ownerOfCgroup(name.toString());
        if (owner.isPresent()) {
          return owner;
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Whether a task can run in its sandbox's directory with no cgroup that bears the sandbox's name.
   * If not, a process that stands there is a stranger, which only holds what it stands in.
   */
  default boolean hasTasksWithoutCgroups() {
    return false;
  }

  /** Sandboxes' names by id, as far as the node tells them. */
  default Map<String, String> names() {
    return Map.of();
  }

  /** Empty for an orchestrator that does not delete logs early. Does no I/O. */
  default Optional<Logs> logs() {
    return Optional.empty();
  }

  Platform platform();

  /** What the orchestrator's users call a sandbox. */
  default String noun() {
    return platform().noun();
  }

  /**
   * What is at a mount point. Does no I/O.
   *
   * @param volumes those of its sandbox that the node has a record of
   */
  default Place placeOf(HostPath mountPoint, List<Volume> volumes) {
    return Place.at(mountPoint);
  }

  /** The id of the sandbox whose directory a path is in, going by its spelling. Does no I/O. */
  default Optional<String> ownerOfPath(HostPath path) {
    return Optional.empty();
  }

  /** Whether a mount here only stages a volume, for sandboxes to bind. Does no I/O. */
  default boolean isStaging(HostPath mountPoint) {
    return false;
  }

  /** What looks wrong among the agent's other mounts. Once a full pass; enters no mount. */
  default List<Symptom> symptoms(Survey survey) throws IOException {
    return List.of();
  }

  /** As {@link #symptoms}, where it takes the orchestrator's answer to know what to look at. */
  default List<Symptom> investigate(Survey survey, Concerns concerns) throws IOException {
    return List.of();
  }

  /** Where its cgroups are looked for, and dying ones are counted. */
  default Optional<HostPath> cgroupRoot() {
    return Optional.empty();
  }

  /** Why this view of the node is not the agent's, if there is a sign of that. */
  default Optional<String> blindSpot(Survey survey) throws IOException {
    return Optional.empty();
  }
}
