package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Rules out a hazard of one pod from its own directory. That costs a few system calls, and the
 * mount table of a busy node costs milliseconds. Enters no mount.
 */
final class PodPeek {
  /** An emptyDir with more entries than this is not searched, and may hold a mount. */
  private static final int MAX_ENTRIES = 200;

  private final BooleanSupplier hasProcesses;
  private int entriesLeft = MAX_ENTRIES;
  private boolean mayBeAtRisk;

  private PodPeek(BooleanSupplier hasProcesses) {
    this.hasProcesses = hasProcesses;
  }

  /**
   * False only if its emptyDirs hold no mount, and no unmounted CSI volume of it holds a file or
   * could still be given one.
   */
  static boolean mayBeAtRisk(Directory pods, HostPath id, BooleanSupplier hasProcesses)
      throws IOException {
    var peek = new PodPeek(hasProcesses);
    HostPath volumes = id.resolve("volumes");
    Listing.eachIn(pods, volumes.resolve(PodRisks.EMPTY_DIR), peek::searchForAMount);
    Listing.eachIn(pods, volumes.resolve(PodFiles.CSI), peek::searchTarget);
    return peek.mayBeAtRisk;
  }

  private void searchForAMount(Directory parent, HostPath name) {
    try (Directory directory = parent.enter(name)) {
      for (List<Directory.Entry> some = directory.nextEntries();
          !some.isEmpty() && !mayBeAtRisk;
          some = directory.nextEntries()) {
        entriesLeft -= some.size();
        mayBeAtRisk = entriesLeft < 0;
        for (Directory.Entry entry : some) {
          if (!mayBeAtRisk
              && (entry.type() == FileType.DIRECTORY || entry.type() == FileType.UNLISTED)) {
            searchForAMount(directory, entry.name());
          }
        }
      }
    } catch (SystemCallException failure) {
      // A mount gives EXDEV.
      mayBeAtRisk |= !failure.is(Errno.ENOENT, Errno.ENOTDIR, Errno.ELOOP);
    }
  }

  private void searchTarget(Directory plugin, HostPath name) throws IOException {
    try (Directory volume = plugin.enter(name)) {
      volume.requirePlain(PodFiles.CSI_TARGET);
      // In this order, so that what the last process writes before it exits is seen.
      mayBeAtRisk |= hasProcesses.getAsBoolean() || Listing.holdsData(volume, PodFiles.CSI_TARGET);
    } catch (SystemCallException failure) {
      mayBeAtRisk |= !failure.is(Errno.ENOENT, Errno.EXDEV);
    }
  }
}
