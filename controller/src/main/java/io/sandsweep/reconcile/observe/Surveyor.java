package io.sandsweep.reconcile.observe;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountInfo;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lists the sandboxes on the node, with their mounts. It only reads, on a host thread. */
public final class Surveyor {
  /** With more than these, a survey costs less than a glance at each. */
  private static final int MOST_CHANGES = 200;

  private final Layout layout;
  private final MountTable.Rereader tables = new MountTable.Rereader();

  private volatile @Nullable Survey last;

  /** What glances have seen come. Such a mount can go again before any survey has shown it. */
  private volatile Set<Mount> cameSinceTheSurvey = Set.of();

  public Surveyor(Layout layout) {
    this.layout = layout;
  }

  /** Cheap: the mount table and a few listings. */
  public Survey survey() throws IOException {
    MountTable table = tables.read();
    List<Sandbox> sandboxes = layout.find(table);
    Limit.checkNode(table.mounts().size(), table.textBytes(), sandboxes.size());

    try (Directory home = Directory.at(layout.home())) {
      int percentUsed = home.filesystem().percentUsed();
      Survey before = last;
      Survey survey =
          before == null
              ? Survey.of(Host.bootId(), table, sandboxes, percentUsed)
              : before.next(table, sandboxes, percentUsed);
      last = survey;
      cameSinceTheSurvey = Set.of();
      return survey;
    }
  }

  /**
   * Whether a mount has come or gone since the last survey that may start or end a hazard. It
   * parses only the rows that could, and so is many times cheaper than a survey.
   */
  public boolean glance() throws IOException {
    Survey before = last;
    if (before == null) {
      return true;
    }
    Set<Mount> cameEarlier = cameSinceTheSurvey;
    var gone = new HashSet<>(cameEarlier);
    for (Mount mount : before.table().mounts()) {
      if (layout.mayBearOnAHazard(mount.point().toString())) {
        gone.add(mount);
      }
    }
    var came = new HashSet<Mount>();
    MountInfo.forEachMatching(
        MountTable.OWN,
        layout::mayBearOnAHazard,
        mount -> {
          if (layout.mayBearOnAHazard(mount.point().toString())
              && (!gone.remove(mount) || cameEarlier.contains(mount))
              && came.size() <= MOST_CHANGES) {
            came.add(mount);
          }
        });
    cameSinceTheSurvey = came;
    return came.size() + gone.size() > MOST_CHANGES
        || !areRoutine(
            came.stream().filter(it -> !cameEarlier.contains(it)).toList(), false, before)
        || !areRoutine(gone, true, before);
  }

  private boolean areRoutine(Collection<Mount> mounts, boolean haveGone, Survey before)
      throws IOException {
    List<Sandbox> atRisk = before.sandboxes().stream().filter(it -> !it.risks().isEmpty()).toList();
    for (Mount mount : mounts) {
      if (atRisk.stream().anyMatch(it -> it.rootOf(mount.point()).isPresent())
          || !layout.isRoutine(mount, haveGone, before.table())) {
        return false;
      }
    }
    return true;
  }

  /** Whether any of these sandboxes may have a hazard. It reads no mount table. */
  public boolean peek(List<String> ids) throws IOException {
    for (String id : ids) {
      if (layout.mayBeAtRisk(id)) {
        return true;
      }
    }
    return false;
  }

  /** False only if every directory of these sandboxes has gone. Enters none of them. */
  public static boolean anyRemains(List<Sandbox> sandboxes) {
    return !sandboxes.stream().flatMap(it -> it.roots().stream()).allMatch(Surveyor::hasGone);
  }

  private static boolean hasGone(HostPath root) {
    try (Directory parent = Directory.at(root.parent())) {
      parent.requirePlain(root.name());
      return false;
    } catch (SystemCallException failure) {
      return failure.is(Errno.ENOENT);
    }
  }

  /** The mount table as it is now. */
  public MountTable table() throws IOException {
    return tables.read();
  }
}
