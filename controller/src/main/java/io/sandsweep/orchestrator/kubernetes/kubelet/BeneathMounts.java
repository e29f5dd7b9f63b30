package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.sys.Directory;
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

  /** Empty if the kernel does not show it. */
  Optional<Boolean> holdsData(HostPath mountPoint) {
    try {
      view = view == null ? top.withoutMounts() : view;
      try (Directory parent = view.descend(mountPoint.parent().relativeTo(top.path()))) {
        return Optional.of(Listing.holdsData(parent, mountPoint.name()));
      }
    } catch (IOException unseen) {
      return Optional.empty();
    }
  }

  @Override
  public void close() {
    if (view != null) {
      view.close();
    }
  }
}
