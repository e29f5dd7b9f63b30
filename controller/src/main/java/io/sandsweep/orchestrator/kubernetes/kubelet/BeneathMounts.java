package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the directories that the mounts below {@code top} cover, for one survey. A kubelet that
 * restarts mounts each volume again, over whatever a pod wrote while it was not mounted.
 */
final class BeneathMounts implements AutoCloseable {
  private final Directory top;

  /** Made when it is first needed. */
  private @Nullable Directory view;

  BeneathMounts(Directory top) {
    this.top = top;
  }

  /** Whether it is known to cover an empty directory, as nearly every mount does. Cheap. */
  boolean coversNothing(HostPath mountPoint) {
    try (Directory covered = open(mountPoint)) {
      return covered.nextEntries().isEmpty();
    } catch (IOException unseen) {
      return false;
    }
  }

  /** Empty if the kernel does not show it. */
  Optional<Boolean> holdsData(HostPath mountPoint) {
    try (Directory parent = open(mountPoint.parent())) {
      return Optional.of(Listing.holdsData(parent, mountPoint.name()));
    } catch (IOException unseen) {
      return Optional.empty();
    }
  }

  /** Whether this is known to be a mount of one file. It asks the mounted filesystem nothing. */
  boolean coversAFile(Mount mount, MountTable table) {
    // Below another mount, the same path names another file in this view.
    if (!table.parentOf(mount).equals(table.containing(top.path()))) {
      return false;
    }
    try (Directory parent = open(mount.point().parent())) {
      return parent.statusOf(mount.point().name()).type() == FileType.REGULAR;
    } catch (IOException unseen) {
      return false;
    }
  }

  private Directory open(HostPath directory) throws SystemCallException {
    view = view == null ? top.withoutMounts() : view;
    return view.descend(directory.relativeTo(top.path()));
  }

  @Override
  public void close() {
    if (view != null) {
      view.close();
    }
  }
}
