package io.sandsweep.linux.proc;

import io.sandsweep.util.HostPath;
import java.util.List;

/** What a process does for other workloads' volumes. Only advice rests on this, and no guard. */
public sealed interface StorageService {
  /** {@code mountPoints} are all the host's mounts of its filesystems, as far as they are known. */
  record FuseDaemon(List<HostPath> mountPoints) implements StorageService {}

  record CsiPlugin() implements StorageService {}
}
