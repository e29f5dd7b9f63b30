package io.sandsweep.linux.tree;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;

/** Counts the files in a tree, on a {@link TreeWalk}. Directories do not count. */
public final class TreeSize implements TreeWalk.Visitor {
  private final long enough;
  private long files;
  private long bytes;

  private TreeSize(long enough) {
    this.enough = enough;
  }

  /** How many files a tree has, and the sum of their lengths. */
  public record Total(long files, long bytes) {
    public static final Total NONE = new Total(0, 0);

    public Total plus(Total other) {
      return new Total(files + other.files, bytes + other.bytes);
    }
  }

  /** Mounts add nothing. What cannot be read counts as one empty file. */
  public static Total of(Directory parent, HostPath name) throws IOException {
    var size = new TreeSize(Long.MAX_VALUE);
    TreeWalk.walk(parent, name, size);
    return new Total(size.files, size.bytes);
  }

  /** The sum of the files' lengths. Mounts, and whatever cannot be read, add nothing. */
  public static long bytes(Directory parent, HostPath name) throws IOException {
    return of(parent, name).bytes();
  }

  /** False only if the tree was seen whole, and holds nothing but directories. */
  public static boolean mayHoldFiles(Directory parent, HostPath name) throws IOException {
    var size = new TreeSize(1);
    TreeWalk.walk(parent, name, size);
    return size.files > 0;
  }

  @Override
  public void file(TreeWalk.Visit file) throws SystemCallException {
    bytes += file.parent().statusOf(file.name()).size();
    files++;
  }

  @Override
  public void failed(TreeWalk.Visit visit, SystemCallException failure) {
    if (!failure.is(Errno.ENOENT)) {
      files++;
    }
  }

  @Override
  public boolean isFinished() {
    return files >= enough;
  }
}
