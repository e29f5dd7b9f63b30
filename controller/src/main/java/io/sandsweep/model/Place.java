package io.sandsweep.model;

import io.sandsweep.util.HostPath;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The mount, directory or cgroup that a report is about.
 *
 * @param volume the volume that it belongs to, if there is one
 */
public record Place(HostPath path, Kind kind, @Nullable Volume volume) {
  public enum Kind {
    /** A workload's mount of a volume that somebody else provides, such as a claim. */
    VOLUME,
    /** A volume that the kubelet itself makes, such as a secret or an emptyDir. */
    KUBELET_VOLUME,
    SUB_PATH,
    /** Where a volume is mounted once for the whole node. */
    STAGING,
    OTHER
  }

  public static Place at(HostPath path) {
    return new Place(path, Kind.OTHER, null);
  }

  public static Place of(Volume volume, HostPath path) {
    return new Place(path, Kind.VOLUME, volume);
  }

  /** {@code volume} is null if nothing says which it is. */
  public static Place staging(@Nullable Volume volume, HostPath path) {
    return new Place(path, Kind.STAGING, volume);
  }

  /** Empty unless it is a CSI volume whose record is known. */
  public Optional<String> driver() {
    return Optional.ofNullable(volume).map(Volume::driver).filter(name -> !name.isEmpty());
  }

  /** The name of the PersistentVolume, if a workload's claim may stand behind it. */
  public Optional<String> persistentVolume() {
    return Optional.ofNullable(volume)
        .filter(it -> kind == Kind.VOLUME || kind == Kind.SUB_PATH)
        .map(Volume::name);
  }
}
