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
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Lists the sandboxes on the node, with their mounts. It only reads, on a host thread. */
public final class Surveyor {
  private final Layout layout;
  private final MountTable.Rereader tables = new MountTable.Rereader();

  private volatile @Nullable Survey last;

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
      return survey;
    }
  }

  /** Since the last survey. It parses only those rows, and so is several times cheaper than one. */
  public boolean haveHazardRowsChanged() throws IOException {
    Survey before = last;
    if (before == null) {
      return true;
    }
    var unseen = new HashSet<Mount>();
    for (Mount mount : before.table().mounts()) {
      if (layout.mayBearOnAHazard(mount.point().toString())) {
        unseen.add(mount);
      }
    }
    var anyNew = new AtomicBoolean();
    MountInfo.forEachMatching(
        MountTable.OWN,
        layout::mayBearOnAHazard,
        mount -> {
          if (layout.mayBearOnAHazard(mount.point().toString()) && !unseen.remove(mount)) {
            anyNew.set(true);
          }
        });
    return anyNew.get() || !unseen.isEmpty();
  }

  /** The mount table as it is now. */
  public MountTable table() throws IOException {
    return tables.read();
  }
}
