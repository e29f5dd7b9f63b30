package io.sandsweep.reconcile.observe;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountInfo;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import java.io.IOException;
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

  /** The mounts that may bear on a hazard, as last seen. Null if the survey was the last look. */
  private volatile @Nullable Set<Mount> glanced;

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
      glanced = null;
      return survey;
    }
  }

  /**
   * Whether a mount has come or gone since the last look that may start or end a hazard. It parses
   * only the rows that could, and so is many times cheaper than a survey.
   */
  public boolean glance() throws IOException {
    Survey survey = last;
    if (survey == null) {
      return true;
    }
    Set<Mount> seen = glanced;
    var mounts =
        new HashSet<>(
            seen != null
                ? seen
                : survey.table().mounts().stream().filter(this::mayBearOnAHazard).toList());
    var gone = new HashSet<>(mounts);
    var came = new HashSet<Mount>();
    MountInfo.forEachMatching(
        MountTable.OWN,
        layout::mayBearOnAHazard,
        mount -> {
          if (!gone.remove(mount) && mayBearOnAHazard(mount) && came.size() <= MOST_CHANGES) {
            came.add(mount);
          }
        });
    mounts.removeAll(gone);
    mounts.addAll(came);
    glanced = mounts;
    return came.size() + gone.size() > MOST_CHANGES
        || survey.sandboxes().stream()
            .filter(sandbox -> !sandbox.risks().isEmpty())
            .anyMatch(sandbox -> hasAny(sandbox, came) || hasAny(sandbox, gone))
        || !layout.areRoutine(came, gone, survey.table());
  }

  private boolean mayBearOnAHazard(Mount mount) {
    return layout.mayBearOnAHazard(mount.point().toString());
  }

  private static boolean hasAny(Sandbox sandbox, Set<Mount> mounts) {
    return mounts.stream().anyMatch(mount -> sandbox.rootOf(mount.point()).isPresent());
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

  /** False only if all these sandboxes have gone. It reads no mount table. */
  public boolean anyRemains(List<String> ids) throws IOException {
    for (String id : ids) {
      if (layout.mayRemain(id)) {
        return true;
      }
    }
    return false;
  }

  /** The mount table as it is now. */
  public MountTable table() throws IOException {
    return tables.read();
  }
}
