package io.sandsweep.orchestrator;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Optional;

/** The mounts through which a recursive deletion of a sandbox would reach other files. Pure. */
public final class ForeignMounts {
  /** A workload may be able to make any number of mounts, and a few findings say enough. */
  private static final int MAX_REPORTED = 8;

  private ForeignMounts() {}

  /** Those in or on {@code root} that are not binds of its own files. Parents come first. */
  public static List<Mount> in(Survey survey, Sandbox sandbox, HostPath root) {
    List<Mount> mounts = survey.mountsOf(sandbox);
    if (mounts.isEmpty()) {
      return mounts;
    }
    Optional<Location> own = survey.table().containing(root.parent()).map(it -> it.locate(root));
    return mounts.stream()
        .filter(mount -> mount.point().isWithin(root))
        .filter(mount -> own.filter(mount.source()::isWithin).isEmpty())
        .toList();
  }

  /** The first few mount points, each once. */
  public static List<HostPath> toReport(List<Mount> mounts) {
    return mounts.stream().map(Mount::point).distinct().limit(MAX_REPORTED).toList();
  }
}
