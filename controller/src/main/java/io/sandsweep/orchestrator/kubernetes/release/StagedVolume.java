package io.sandsweep.orchestrator.kubernetes.release;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A volume that the kubelet has a staging directory for.
 *
 * @param relative the staging path, from the kubelet's root
 * @param path the same as the mount table spells it
 */
public record StagedVolume(VolumeRecord record, HostPath relative, HostPath path) {
  static final HostPath CSI = HostPath.of("plugins/kubernetes.io/csi");
  private static final HostPath STAGING = HostPath.of("globalmount");

  /** By its handle, its name in volumesInUse, or its staging path. For a host thread. */
  static StagedVolume find(HostPath kubeletRoot, String name) throws IOException {
    List<StagedVolume> found =
        all(kubeletRoot).stream().filter(it -> it.names(kubeletRoot).contains(name)).toList();
    if (found.isEmpty()) {
      throw new IOException(
          "no vol_data.json under %s is that of a staged volume \"%s\""
              .formatted(kubeletRoot.resolve(CSI), Text.inert(name)));
    }
    if (found.size() > 1) {
      throw new IOException(
          "several volumes go by that name; give one of their paths: "
              + found.stream().map(StagedVolume::path).toList());
    }
    return found.get(0);
  }

  private static List<StagedVolume> all(HostPath kubeletRoot) throws IOException {
    var all = new ArrayList<StagedVolume>();
    if (!Fd.exists(kubeletRoot.resolve(CSI))) {
      return all;
    }
    try (Directory csi = Directory.at(Fd.realPath(kubeletRoot.resolve(CSI)))) {
      for (Directory.Entry driver : csi.list()) {
        Listing.eachIn(
            csi,
            driver.name(),
            (parent, volume) -> {
              HostPath staging = driver.name().resolve(volume).resolve(STAGING);
              try {
                VolumeRecord.read(parent, volume)
                    .ifPresent(
                        record ->
                            all.add(
                                new StagedVolume(
                                    record, CSI.resolve(staging), csi.path().resolve(staging))));
              } catch (SystemCallException unreadable) {
                // Another volume's trouble must not keep this one from being released.
              }
            });
      }
    }
    return all;
  }

  public Volume volume() {
    return record.volume();
  }

  /** As the Node's volumesInUse spells it. */
  public String uniqueName() {
    return NodeFacts.uniqueName(volume());
  }

  /** Whether a mount there, in any namespace and under any prefix, is the staging mount's copy. */
  boolean isSeenAt(HostPath point) {
    return (point + "/").contains("/" + path.parent().name() + "/" + STAGING + "/");
  }

  private List<String> names(HostPath kubeletRoot) {
    return List.of(
        volume().handle(), uniqueName(), path.toString(), kubeletRoot.resolve(relative).toString());
  }
}
