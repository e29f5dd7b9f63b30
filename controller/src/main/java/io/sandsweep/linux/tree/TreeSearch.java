package io.sandsweep.linux.tree;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.function.BiConsumer;

/** Shows each entry of a tree to a caller that looks for one whose path it does not know. */
public final class TreeSearch implements TreeWalk.Visitor {
  /** A search holds up the inspection of other sandboxes, and this many take about a second. */
  private static final int MAX_ENTRIES = 250_000;

  private final BiConsumer<TreeWalk.Visit, FileStatus> action;
  private int entries;
  private boolean missedOne;

  private TreeSearch(BiConsumer<TreeWalk.Visit, FileStatus> action) {
    this.action = action;
  }

  /**
   * Visits {@code name} and all below it, and enters no mount. False if it could not show every
   * entry.
   */
  public static boolean visitAll(
      HostPath parent, HostPath name, BiConsumer<TreeWalk.Visit, FileStatus> action)
      throws IOException {
    var search = new TreeSearch(action);
    try (Directory start = Directory.at(parent)) {
      TreeWalk.walk(start, name, search);
    } catch (SystemCallException failure) {
      return failure.is(Errno.ENOENT);
    }
    return !search.isFinished();
  }

  @Override
  public void file(TreeWalk.Visit file) throws SystemCallException {
    entries++;
    action.accept(file, file.parent().statusOf(file.name()));
  }

  @Override
  public void before(TreeWalk.Visit directory) throws SystemCallException {
    file(directory);
  }

  @Override
  public void failed(TreeWalk.Visit visit, SystemCallException failure) {
    missedOne |= !failure.is(Errno.ENOENT, Errno.EXDEV);
  }

  @Override
  public boolean isFinished() {
    return missedOne || entries > MAX_ENTRIES;
  }
}
