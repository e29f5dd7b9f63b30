package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.NodeCause.LogsNotKept.Obstacle;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One search for one sandbox's log files. It watches each directory before it lists it, so that no
 * file comes unseen. It follows no symlink, enters no mount, and is bounded whatever a task makes.
 */
final class LogSearch {
  static final int MAX_FILES = 2000;

  private static final int MAX_ENTRIES = 10_000;

  /** {@code path} is relative to the base. */
  record Found(HostPath path, long inode, Logs.File file) {}

  private final Logs logs;
  private final LogWatches watches;
  private final HostPath sandbox;
  private final List<Found> found = new ArrayList<>();
  private final Set<Integer> watched = new HashSet<>();
  private @Nullable LogTrouble trouble;
  private boolean exists;
  private boolean metABindOfItself;
  private int entries;

  private LogSearch(Logs logs, LogWatches watches, HostPath sandbox) {
    this.logs = logs;
    this.watches = watches;
    this.sandbox = sandbox;
  }

  /** {@code sandbox} is the name of its directory in the base. */
  static LogSearch in(Directory base, HostPath sandbox, Logs logs, LogWatches watches) {
    var search = new LogSearch(logs, watches, sandbox);
    search.exists = search.enter(base, sandbox, HostPath.DOT);
    watches.retain(sandbox, search.watched);
    search.found.sort(
        Comparator.comparing((Found each) -> each.file.stream())
            .thenComparingLong(each -> each.file.position()));
    return search;
  }

  /** The regular files, each stream's in order. */
  List<Found> found() {
    return found;
  }

  boolean sandboxExists() {
    return exists;
  }

  /**
   * If so, the files are really on the base's mount, and a search beneath the mounts finds them.
   */
  boolean metABindOfItself() {
    return metABindOfItself;
  }

  int entriesRead() {
    return entries;
  }

  Optional<LogTrouble> trouble() {
    return Optional.ofNullable(trouble);
  }

  /** Returns whether there is a directory with this name. */
  private boolean enter(Directory parent, HostPath name, HostPath path) {
    HostPath full = parent.path().resolve(name);
    try (Directory directory = parent.enter(name)) {
      try {
        watched.add(watches.watch(directory, sandbox, path));
      } catch (SystemCallException failure) {
        trouble = LogTrouble.of(Obstacle.NOT_WATCHED, full, failure);
      }
      list(directory, path);
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT, Errno.ENOTDIR, Errno.ELOOP)) {
        return false;
      }
      if (failure.is(Errno.EXDEV)) {
        meetMount(parent, name);
      } else {
        trouble = LogTrouble.of(Obstacle.FAILED_CALL, full, failure);
      }
    }
    return true;
  }

  private void meetMount(Directory parent, HostPath name) {
    HostPath full = parent.path().resolve(name);
    try {
      if (parent.isBoundOntoItself(name)) {
        metABindOfItself = true;
      } else {
        trouble = LogTrouble.of(Obstacle.OTHER_MOUNT, full);
      }
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.ENOENT)) {
        trouble = LogTrouble.of(Obstacle.FAILED_CALL, full, failure);
      }
    }
  }

  private void list(Directory directory, HostPath path) throws SystemCallException {
    for (var batch = directory.nextEntries(); !batch.isEmpty(); batch = directory.nextEntries()) {
      for (Directory.Entry entry : batch) {
        HostPath below = path.resolve(entry.name());
        Optional<Logs.File> file = logs.fileAt(below);
        if (++entries > MAX_ENTRIES || (file.isPresent() && found.size() == MAX_FILES)) {
          trouble = LogTrouble.of(Obstacle.TOO_MANY, directory.path());
          return;
        }
        if (file.isPresent()) {
          add(directory, below, file.get());
        } else if (logs.leadsToLogs(below)) {
          enter(directory, entry.name(), below);
        }
      }
    }
  }

  private void add(Directory directory, HostPath path, Logs.File file) {
    HostPath full = directory.path().resolve(path.name());
    try {
      FileStatus status = directory.statusOf(path.name());
      if (status.type() == FileType.REGULAR) {
        found.add(new Found(sandbox.resolve(path), status.inode(), file));
      } else {
        trouble = LogTrouble.of(Obstacle.NOT_A_FILE, full);
      }
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.ENOENT)) {
        trouble = LogTrouble.of(Obstacle.FAILED_CALL, full, failure);
      }
    }
  }
}
