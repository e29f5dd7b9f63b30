package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.orchestrator.kubernetes.csi.CsiPaths;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Obstacles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.StagedCopies;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Finds what the kubelet can never clear from a pod that is over. Pure.
 *
 * @param parts empty before the pod has been inspected
 * @param recover gives what a lost {@code vol_data.json} at this path held, if that is known
 */
public record PodObstacles(
    Sandbox pod,
    Survey survey,
    List<Part> parts,
    Function<HostPath, Optional<Obstacles.LostRecord>> recover) {
  public Obstacles find() {
    var foreign = new HashSet<Integer>();
    var ownTmpfs = new HashSet<Integer>();
    var tmpfsDevices = new HashSet<String>();
    var subPaths = new ArrayList<Mount>();
    MountTable table = survey.table();
    // Only sandsweep can unmount these, since its marker keeps the kubelet away from them.
    Set<Optional<Location>> covering =
        pod.risks().hazards().stream()
            .filter(hazard -> hazard.kind() == Hazard.Kind.COVERED_FILES)
            .map(hazard -> table.locate(hazard.path()))
            .collect(Collectors.toSet());
    for (Mount mount : survey.mountsOf(pod)) {
      VolumePlace place = VolumePlace.of(mount.point(), pod.id()).orElse(null);
      if (place == null) {
        continue;
      }
      if (!place.isOwn(mount, table) || covering.contains(table.anchorOf(mount))) {
        foreign.add(mount.id());
      } else if (place.isDisposable() && mount.type().equals("tmpfs")) {
        ownTmpfs.add(mount.id());
        tmpfsDevices.add(mount.source().device());
      } else if (place.plugin().isEmpty()) {
        subPaths.add(mount);
      }
    }
    subPaths.stream()
        .filter(bind -> tmpfsDevices.contains(bind.source().device()))
        .forEach(bind -> ownTmpfs.add(bind.id()));
    // A detach takes along all that is mounted below, which may be a disk.
    survey.mountsOf(pod).forEach(mount -> ownTmpfs.remove(mount.parentId()));
    StagedCopies.of(pod, survey, CsiPaths::isStaging)
        .copies()
        .forEach(copy -> foreign.add(copy.id()));

    List<Obstacles.LostRecord> records =
        parts.stream()
            .filter(part -> CsiPaths.isPodVolume(part.path()) && part.volume() != null)
            .flatMap(part -> recover.apply(part.path().resolve(VolumeRecord.FILE)).stream())
            .toList();
    List<Part> files = parts.stream().flatMap(part -> toMove(part, records).stream()).toList();
    return new Obstacles(foreign, ownTmpfs, files, records);
  }

  private Optional<Part> toMove(Part part, List<Obstacles.LostRecord> records) {
    boolean isObstacle = part.fate() == Part.Fate.RESCUE || isStranger(part, records);
    // A rename would carry a mount into the quarantine.
    if (!isObstacle || hasMountWithin(part.path())) {
      return Optional.empty();
    }
    return Optional.of(
        part.fate() == Part.Fate.PRUNE ? part.with(Part.Fate.QUARANTINE, part.why()) : part);
  }

  /**
   * Whether it lies beside a volume's record, so that the kubelet cannot remove their directory.
   */
  private boolean isStranger(Part part, List<Obstacles.LostRecord> records) {
    HostPath path = part.path();
    if (!CsiPaths.isInPodVolume(path) || path.name().equals(PodFiles.CSI_TARGET)) {
      return false;
    }
    if (path.name().equals(VolumeRecord.FILE)) {
      // A damaged record is all that an operator has to go by, unless it can be replaced.
      return records.stream().anyMatch(record -> record.path().equals(path));
    }
    if (path.equals(Part.replacementOf(path))) {
      // It stands for the target until the kubelet has had that unpublished, and removed the
      // record.
      return parts.stream().anyMatch(other -> other.path().equals(path.parent()));
    }
    // Until the volume is unmounted, its driver may need a file that it keeps there.
    return !hasMountWithin(path.parent().resolve(PodFiles.CSI_TARGET));
  }

  private boolean hasMountWithin(HostPath path) {
    return survey.mountsOf(pod).stream().anyMatch(mount -> mount.point().isWithin(path));
  }
}
