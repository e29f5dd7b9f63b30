package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The volume that a path of a pod lies in or on, going by its spelling, in any view that the host
 * has of the pod's directory. Pure.
 *
 * @param plugin empty for the bind of a subPath
 * @param top where the volume, or that subPath of it, is mounted
 */
record VolumePlace(String plugin, HostPath name, HostPath top) {
  private static final Set<String> IN_MEMORY = Set.of("tmpfs", "hugetlbfs");

  static Optional<VolumePlace> of(HostPath path, String podId) {
    List<HostPath> names = path.names();
    int pod = names.indexOf(HostPath.parse(podId));
    if (pod < 0 || names.size() < pod + 4) {
      return Optional.empty();
    }
    String kind = names.get(pod + 1).toString();
    String plugin = names.get(pod + 2).toString();
    boolean isSubPath = kind.equals(PodFiles.SUBPATHS);
    int depth = pod + (isSubPath || plugin.equals(PodFiles.CSI) ? 5 : 4);
    if (!(isSubPath || kind.equals("volumes")) || names.size() < depth) {
      return Optional.empty();
    }
    HostPath top = path;
    for (int below = names.size(); below > depth; below--) {
      top = top.parent();
    }
    return isSubPath
        ? Optional.of(new VolumePlace("", names.get(pod + 2), top))
        : Optional.of(new VolumePlace(plugin, names.get(pod + 3), top))
            .filter(
                it -> !plugin.equals(PodFiles.CSI) || it.top.name().equals(PodFiles.CSI_TARGET));
  }

  /** {@code volumes} are those of the pod whose driver is known. */
  Place toPlace(List<Volume> volumes) {
    String label = name.toString();
    Volume volume =
        volumes.stream()
            .filter(it -> it.name().equals(label))
            .findFirst()
            .orElse(Volume.named(label));
    if (isDisposable()) {
      return new Place(top, Place.Kind.KUBELET_VOLUME, Volume.named(label));
    }
    return new Place(top, plugin.isEmpty() ? Place.Kind.SUB_PATH : Place.Kind.VOLUME, volume);
  }

  /** Whether the kubelet made this volume itself, and deletes it with all that is in it. */
  boolean isDisposable() {
    return PodFiles.DISPOSABLE.contains(plugin);
  }

  /** Whether this is the one mount that the kubelet or the driver made here, and will remove. */
  boolean isOwn(Mount mount, MountTable table) {
    return mount.point().equals(top)
        && table.parentOf(mount).filter(parent -> parent.point().equals(top)).isEmpty()
        && (!isDisposable() || IN_MEMORY.contains(mount.type()));
  }
}
