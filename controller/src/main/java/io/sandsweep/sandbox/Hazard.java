package io.sandsweep.sandbox;

import io.sandsweep.model.DataCause;
import io.sandsweep.model.Filesystem;
import io.sandsweep.model.Place;
import io.sandsweep.util.HostPath;
import org.jspecify.annotations.Nullable;

/**
 * A volume whose ordinary teardown, by the orchestrator or by its driver, could delete somebody's
 * files.
 *
 * @param place the directory that the teardown would delete
 * @param marker a file that makes the orchestrator put off this volume's teardown
 * @param foreign what is mounted in or on the directory, for the kinds that have that
 */
public record Hazard(Kind kind, Place place, HostPath marker, @Nullable Foreign foreign) {
  public record Foreign(Filesystem filesystem, HostPath point) {}

  public enum Kind {
    /** Another filesystem is mounted in or on the directory. */
    FOREIGN_MOUNT,
    /** The same, and the orchestrator has already deleted through that mount. */
    DELETED_THROUGH,
    /** The volume is not mounted, and its directory holds files. */
    STRANDED_FILES,
    /**
     * The volume has been mounted over such files. Its driver would unmount it, and delete them.
     */
    COVERED_FILES,
    /** The volume is not mounted, and the sandbox's processes could write to its directory. */
    NOT_MOUNTED,
    /** The volume is not mounted, its directory is empty, and nothing runs that could fill it. */
    EMPTY
  }

  /**
   * Whether the files at risk are in the directory itself, and not on a filesystem mounted there.
   */
  public boolean holdsFiles() {
    return kind == Kind.STRANDED_FILES || kind == Kind.COVERED_FILES;
  }

  public boolean needsMarker() {
    return kind != Kind.EMPTY;
  }

  public HostPath path() {
    return place.path();
  }

  public DataCause cause() {
    if (foreign == null) {
      return kind == Kind.COVERED_FILES ? new DataCause.CoveredFiles() : new DataCause.NotMounted();
    }
    return kind == Kind.DELETED_THROUGH
        ? new DataCause.DeletedThrough(foreign.filesystem, foreign.point)
        : new DataCause.ForeignMount(foreign.filesystem, foreign.point);
  }
}
