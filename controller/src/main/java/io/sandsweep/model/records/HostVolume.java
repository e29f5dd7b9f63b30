package io.sandsweep.model.records;

import java.util.Objects;
import java.util.stream.Stream;

/** A hostPath volume, and where one container mounts it. */
public record HostVolume(String name, String hostPath, String container, String mountPath) {
  public HostVolume {
    Stream.of(name, hostPath, container, mountPath).forEach(Objects::requireNonNull);
  }
}
