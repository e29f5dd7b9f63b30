package io.sandsweep.orchestrator;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.tree.TreeSize;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;

/** Reads the directories of an agent that is changing them: what has just gone is simply absent. */
public final class Listing {
  private Listing() {}

  /** Is given one entry of an open directory. */
  public interface Visitor {
    void visit(Directory parent, HostPath name) throws IOException;
  }

  /** The entries of one of the agent's own directories, by paths that are symlink-free. */
  public static List<HostPath> of(HostPath path, FileType type) throws SystemCallException {
    try (Directory directory = Directory.at(path)) {
      HostPath real = Fd.realPath(path);
      return directory.list().stream()
          .filter(entry -> entry.type() == type || entry.type() == FileType.UNLISTED)
          .map(entry -> real.resolve(entry.name()))
          .toList();
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT)) {
        return List.of();
      }
      throw failure;
    }
  }

  /** Visits each entry. False if {@code name} is a mount, a symlink, a file, or nothing. */
  public static boolean eachIn(Directory parent, HostPath name, Visitor visitor)
      throws IOException {
    List<Directory.Entry> entries;
    Directory directory;
    try {
      directory = parent.descend(name);
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOTDIR, Errno.ELOOP, Errno.EXDEV, Errno.ENOENT)) {
        return false;
      }
      throw failure;
    }
    try (directory) {
      try {
        entries = directory.list();
      } catch (SystemCallException failure) {
        if (failure.is(Errno.ENOENT)) {
          return false;
        }
        throw failure;
      }
      for (Directory.Entry entry : entries) {
        visitor.visit(directory, entry.name());
      }
      return true;
    }
  }

  /** Whether it is known not to exist. What lies behind a mount or a symlink is not known. */
  public static boolean isAbsent(Directory base, HostPath relative) {
    try (Directory parent = base.descend(relative.parent())) {
      parent.requirePlain(relative.name());
      return false;
    } catch (SystemCallException failure) {
      return failure.is(Errno.ENOENT);
    }
  }

  /** {@code fate} if the entry holds any file; otherwise it is only pruned. */
  public static Part part(Directory parent, HostPath name, Fate fate, String why)
      throws IOException {
    return new Part(parent.path().resolve(name), holdsData(parent, name) ? fate : Fate.PRUNE, why);
  }

  /** False for a mount, whatever it holds, and for an empty file. */
  public static boolean holdsData(Directory parent, HostPath name) throws IOException {
    try {
      FileStatus status = parent.statusOf(name);
      return status.type() == FileType.REGULAR
          ? status.size() > 0
          : TreeSize.mayHoldFiles(parent, name);
    } catch (SystemCallException failure) {
      if (failure.is(Errno.EXDEV, Errno.ENOENT)) {
        return false;
      }
      throw failure;
    }
  }
}
