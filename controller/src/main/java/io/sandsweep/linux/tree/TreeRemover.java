package io.sandsweep.linux.tree;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** {@code rm -rf} on a {@link TreeWalk}: removes all that it can, and says what it left. */
public final class TreeRemover implements TreeWalk.Visitor {
  private static final int MAX_LEFTOVERS = 1000;
  private static final int SHOWN_BYTES = 300;

  public enum Scope {
    EVERYTHING,
    /** Like {@link #EVERYTHING}, at one more call for each file to count its bytes. */
    EVERYTHING_MEASURED,
    /**
     * Nothing that could hold data: directories that end up empty, and a top that is an empty file.
     */
    EMPTY_ONLY
  }

  public record Leftover(HostPath path, Errno errno) {
    public boolean isMount() {
      return errno.equals(Errno.EXDEV) || errno.equals(Errno.EBUSY);
    }
  }

  /** {@code left} is empty exactly when the name is gone. */
  public record Result(long entries, long bytes, List<Leftover> left) {}

  /** Hears how many entries are gone so far, and can stop the removal by returning false. */
  public interface Monitor {
    boolean proceed(long entries);
  }

  private final HostPath base;
  private final Scope scope;
  private final Monitor monitor;
  private final List<Leftover> left = new ArrayList<>();
  private long entries;
  private long bytes;

  private TreeRemover(HostPath base, Scope scope, Monitor monitor) {
    this.base = base;
    this.scope = scope;
    this.monitor = monitor;
  }

  public static Result remove(Directory parent, HostPath name) throws IOException {
    return remove(parent, name, Scope.EVERYTHING, entries -> true);
  }

  public static Result remove(Directory parent, HostPath name, Scope scope, Monitor monitor)
      throws IOException {
    var remover = new TreeRemover(parent.path(), scope, monitor);
    TreeWalk.walk(parent, name, remover);
    return new Result(remover.entries, remover.bytes, List.copyOf(remover.left));
  }

  @Override
  public void file(TreeWalk.Visit file) throws SystemCallException {
    if (scope == Scope.EMPTY_ONLY && !isEmptyTop(file)) {
      throw new SystemCallException("prune", file.name(), Errno.ENOTEMPTY);
    }
    long size = scope == Scope.EVERYTHING_MEASURED ? file.parent().allocatedBytes(file.name()) : 0;
    file.parent().unlink(file.name());
    entries++;
    bytes += size;
  }

  /**
   * The mount point of a file bind is an empty file. Deeper down, even an empty file says
   * something.
   */
  private static boolean isEmptyTop(TreeWalk.Visit file) throws SystemCallException {
    FileStatus status = file.parent().statusOf(file.name());
    return file.path().get().equals(file.name())
        && status.type() == FileType.REGULAR
        && status.size() == 0;
  }

  @Override
  public void after(TreeWalk.Visit directory) throws SystemCallException {
    directory.parent().removeDirectory(directory.name());
    entries++;
  }

  @Override
  public void failed(TreeWalk.Visit visit, SystemCallException failure) {
    boolean explained = failure.is(Errno.ENOTEMPTY) && !left.isEmpty();
    if (!failure.is(Errno.ENOENT) && !explained && left.size() < MAX_LEFTOVERS) {
      left.add(new Leftover(shortened(base.resolve(visit.path().get())), failure.errno()));
    }
  }

  /** A path from the bottom of a deep tree can take megabytes, and no call would accept it. */
  private static HostPath shortened(HostPath path) {
    byte[] bytes = path.bytes();
    if (bytes.length < Sys.PATH_MAX) {
      return path;
    }
    HostPath start = HostPath.of(Arrays.copyOf(bytes, SHOWN_BYTES)).parent();
    int omitted = path.names().size() - start.names().size() - 1;
    return start.resolve("[" + omitted + " more levels]").resolve(path.name());
  }

  @Override
  public boolean isFinished() {
    if (monitor.proceed(entries)) {
      return false;
    }
    if (left.isEmpty()) {
      left.add(new Leftover(base, Errno.ECANCELED));
    }
    return true;
  }
}
