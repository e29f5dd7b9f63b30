package io.sandsweep.linux.tree;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Visits a tree by directory descriptor. It follows no symlink and enters no mount, including one
 * that appears while it runs. Depth costs neither stack nor descriptors.
 *
 * <p>It leaves a directory that is moved out of the tree while it is inside, after the entries that
 * it has already read, and never climbs from there into the new parent.
 */
public final class TreeWalk {
  /** Ancestors below this depth are closed, and reopened through "..". */
  private static final int OPEN_ANCESTORS = 32;

  /** An ancestor with more subdirectories than this still to visit stays open, unread. */
  private static final int READ_AHEAD = 1000;

  /**
   * The ancestors, and their subdirectories that are read and still to visit, that fit the heap.
   */
  private static final int MAX_NAMES_HELD = 30_000;

  /** {@code path} is relative to the directory that the walk started in, and costs its depth. */
  public record Visit(Directory parent, HostPath name, Supplier<HostPath> path) {}

  public interface Visitor {
    /** Anything but a directory. */
    void file(Visit visit) throws IOException;

    default void before(Visit directory) throws IOException {}

    default void after(Visit directory) throws IOException {}

    /** A call on this entry failed, here or in the methods above. EXDEV marks a mount point. */
    default void failed(Visit visit, SystemCallException failure) throws IOException {
      throw failure;
    }

    default boolean isFinished() {
      return false;
    }
  }

  private static final class Level {
    final HostPath name;
    final Deque<HostPath> subdirectories = new ArrayDeque<>(2);
    Directory directory;
    boolean listed;

    /** Set while {@link #directory} is closed. */
    @Nullable FileStatus identity;

    Level(HostPath name, Directory directory) {
      this.name = name;
      this.directory = directory;
    }
  }

  private final List<Level> levels = new ArrayList<>();
  private final Visitor visitor;
  private int toVisit = 1;

  /** Where the top directory was when the walk entered it. */
  private Optional<HostPath> origin = Optional.empty();

  private TreeWalk(Visitor visitor) {
    this.visitor = visitor;
  }

  /** Visits {@code name} and, if it is a directory, all that lies below it. */
  public static void walk(Directory parent, HostPath name, Visitor visitor) throws IOException {
    var walk = new TreeWalk(visitor);
    var start = new Level(HostPath.DOT, parent);
    start.listed = true;
    start.subdirectories.add(name);
    walk.levels.add(start);
    try {
      walk.run();
    } finally {
      walk.levels.stream().skip(1).forEach(level -> level.directory.close());
    }
  }

  private void run() throws IOException {
    while (!visitor.isFinished()) {
      Level level = top();
      HostPath next = level.subdirectories.poll();
      if (next != null) {
        toVisit--;
        descend(level, next);
      } else if (!level.listed) {
        listMore(level);
      } else if (levels.size() > 1) {
        ascend();
      } else {
        return;
      }
    }
  }

  private void listMore(Level level) throws IOException {
    List<Directory.Entry> entries = List.of();
    try {
      List<Directory.Entry> read = level.directory.nextEntries();
      if (!read.isEmpty()) {
        requireStillIn(origin, level.directory);
      }
      entries = read;
    } catch (SystemCallException failure) {
      visitor.failed(visitOf(HostPath.DOT), failure);
    }
    level.listed = entries.isEmpty();
    for (Directory.Entry entry : entries) {
      if (entry.type() == FileType.DIRECTORY || entry.type() == FileType.UNLISTED) {
        level.subdirectories.add(entry.name());
        toVisit++;
      } else if (!visitor.isFinished()) {
        call(visitor::file, entry.name());
      }
    }
  }

  /** ESTALE if the directory has been moved out of {@code origin}, perhaps to save its files. */
  static void requireStillIn(Optional<HostPath> origin, Directory directory)
      throws SystemCallException {
    if (origin.isPresent()
        && directory.currentPath().filter(now -> !now.isWithin(origin.get())).isPresent()) {
      throw new SystemCallException("go on in the moved directory", directory.path(), Errno.ESTALE);
    }
  }

  private void descend(Level level, HostPath name) throws IOException {
    Directory child;
    try {
      if (levels.size() + toVisit > MAX_NAMES_HELD) {
        throw new SystemCallException(
            "walk with more than " + MAX_NAMES_HELD + " directories in hand into",
            name,
            Errno.ENAMETOOLONG);
      }
      child = level.directory.enter(name, name);
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOTDIR, Errno.ELOOP)) {
        call(visitor::file, name);
      } else {
        visitor.failed(visitOf(name), failure);
      }
      return;
    }
    try {
      if (levels.size() == 1) {
        origin = child.currentPath();
      }
      call(visitor::before, name);
      if (levels.size() > OPEN_ANCESTORS) {
        // Its place in the listing is lost with the descriptor.
        while (!level.listed && level.subdirectories.size() < READ_AHEAD) {
          listMore(level);
        }
        if (level.listed) {
          level.identity = level.directory.status();
          level.directory.close();
        }
      }
    } finally {
      levels.add(new Level(name, child));
    }
  }

  private void ascend() throws IOException {
    Level left = levels.remove(levels.size() - 1);
    // While it is open, its removal leaves the freeing of its blocks to the close. That can wait
    // for the disk, and does not hold the parent's lock against other threads.
    try (Directory child = left.directory) {
      if (returnFrom(left.name, child)) {
        call(visitor::after, left.name);
      }
    }
  }

  /** False if the way up is lost, and with it every ancestor that was closed. */
  private boolean returnFrom(HostPath childName, Directory child) throws IOException {
    try {
      reopen(top(), child);
      return true;
    } catch (SystemCallException lost) {
      HostPath name = childName;
      while (top().identity != null) {
        Level abandoned = levels.remove(levels.size() - 1);
        toVisit -= abandoned.subdirectories.size();
        name = abandoned.name;
      }
      visitor.failed(visitOf(name), lost);
      return false;
    }
  }

  private static void reopen(Level level, Directory child) throws SystemCallException {
    FileStatus expected = level.identity;
    if (expected == null) {
      return;
    }
    Directory found = child.enter(HostPath.DOT_DOT, level.name);
    try {
      if (!found.status().isSameFile(expected)) {
        throw new SystemCallException(
            "return from the moved directory", child.path(), Errno.ESTALE);
      }
    } catch (SystemCallException moved) {
      found.close();
      throw moved;
    }
    level.directory = found;
    level.identity = null;
  }

  private interface Callback {
    void accept(Visit visit) throws IOException;
  }

  private void call(Callback callback, HostPath name) throws IOException {
    Visit visit = visitOf(name);
    try {
      callback.accept(visit);
    } catch (SystemCallException failure) {
      visitor.failed(visit, failure);
    }
  }

  private Visit visitOf(HostPath name) {
    return new Visit(top().directory, name, () -> pathOf(name));
  }

  private HostPath pathOf(HostPath name) {
    var path = new ByteArrayOutputStream();
    for (Level level : levels.subList(1, levels.size())) {
      path.writeBytes(level.name.bytes());
      path.write('/');
    }
    return levels.size() == 1 ? name : HostPath.of(path.toByteArray()).resolve(name);
  }

  private Level top() {
    return levels.get(levels.size() - 1);
  }
}
