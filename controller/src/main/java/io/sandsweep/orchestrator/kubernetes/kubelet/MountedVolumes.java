package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Tells which CSI volume is behind each of the pods' mounts. The kubelet writes that down before it
 * mounts, so it is read once for each mount and not at every survey.
 */
final class MountedVolumes {
  /** Replaced whole, since a survey that was abandoned may still be running. */
  private volatile Map<Mount, VolumeRecord> known = Map.of();

  /** By the name of their pod's directory. */
  Map<String, List<VolumeRecord>> byPod(Directory pods, MountTable table) {
    Map<Mount, VolumeRecord> before = known;
    var now = new HashMap<Mount, VolumeRecord>();
    var byPod = new HashMap<String, List<VolumeRecord>>();
    var seen = new HashSet<HostPath>();
    for (Mount mount : table.mounts()) {
      HostPath point = mount.point();
      if (!point.parent().isWithin(pods.path())
          || !point.name().equals(PodFiles.CSI_TARGET)
          || !seen.add(point)) {
        continue;
      }
      HostPath directory = point.parent().relativeTo(pods.path());
      List<HostPath> names = directory.names();
      if (names.size() == 4 && names.get(2).toString().equals(PodFiles.CSI)) {
        Optional.ofNullable(before.get(mount))
            .or(() -> PodFiles.metadata(pods, directory))
            .ifPresent(
                volume -> {
                  now.put(mount, volume);
                  byPod
                      .computeIfAbsent(names.get(0).toString(), pod -> new ArrayList<>())
                      .add(volume);
                });
      }
    }
    known = now;
    return byPod;
  }
}
