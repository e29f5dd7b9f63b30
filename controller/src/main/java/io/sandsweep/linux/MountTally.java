package io.sandsweep.linux;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;

/** Adds up the tables that one look at the node holds, and ends the look before the heap does. */
final class MountTally {
  /** {@link MountInfo} keeps one copy of each path, so only a new one costs its length. */
  private final Set<HostPath> paths = new HashSet<>();

  private long mounts;
  private long pathBytes;

  MountTable add(MountTable table) throws IOException {
    for (Mount mount : table.mounts()) {
      count(mount.point());
      count(mount.source().path());
    }
    mounts += table.mounts().size();
    Limit.MOUNTS.check(mounts);
    Limit.MOUNT_PATH_BYTES.check(pathBytes);
    return table.whole();
  }

  private void count(HostPath path) {
    if (paths.add(path)) {
      pathBytes += path.length();
    }
  }
}
