package io.sandsweep.linux.cgroup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.Filesystem;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.sys.Lines;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * One cgroup with its descendants, as read at one moment.
 *
 * @param processes those in it that this pid namespace can see, up to a limit for the whole tree
 * @param populated whether it or a descendant has a task, seen or not
 */
public record Cgroup(
    HostPath path, List<Integer> processes, boolean populated, List<Cgroup> children) {
  private static final int MAX_DEPTH = 64;
  private static final int MAX_FILE_BYTES = 4096;
  private static final int MAX_PROCESSES = 100_000;

  /** The hierarchies under a root: itself if it is in one, else those mounted right below it. */
  public static List<HostPath> hierarchies(HostPath root) throws SystemCallException {
    if (isCgroup(root)) {
      return List.of(root);
    }
    var found = new ArrayList<HostPath>();
    for (HostPath child : childrenOf(root)) {
      if (isCgroup(child)) {
        found.add(child);
      }
    }
    return found;
  }

  public static boolean isCgroup(HostPath path) throws SystemCallException {
    try (Fd handle = Fd.open(path, Sys.O_PATH)) {
      long magic = handle.filesystem().magic();
      return magic == Filesystem.CGROUP_V1 || magic == Filesystem.CGROUP_V2;
    }
  }

  /** Empty if there is no such cgroup. */
  public static List<HostPath> childrenOf(HostPath path) throws SystemCallException {
    try (Directory directory = Directory.at(path)) {
      return directory.list().stream()
          .filter(entry -> entry.type() == FileType.DIRECTORY)
          .map(entry -> path.resolve(entry.name()))
          .toList();
    } catch (SystemCallException failure) {
      if (isRemoved(failure)) {
        return List.of();
      }
      throw failure;
    }
  }

  /** Empty if it has gone meanwhile. */
  public static Optional<Cgroup> read(HostPath path) throws SystemCallException {
    return read(path, 0, new AtomicInteger(), new AtomicInteger());
  }

  private static Optional<Cgroup> read(
      HostPath path, int depth, AtomicInteger count, AtomicInteger processCount)
      throws SystemCallException {
    if (Limit.CGROUPS.isPassed(count.incrementAndGet())) {
      throw new SystemCallException("read " + Limit.CGROUPS + ", at", path, Errno.EFBIG);
    }
    if (depth > MAX_DEPTH) {
      throw new SystemCallException(
          "read more than " + MAX_DEPTH + " levels of cgroups at", path, Errno.ELOOP);
    }
    var members = new LinkedHashSet<Integer>();
    Lines.Action member =
        line -> {
          if (processCount.incrementAndGet() <= MAX_PROCESSES || members.isEmpty()) {
            members.add(Integer.valueOf(line));
          }
        };
    try {
      forEachMember(path, member);
    } catch (SystemCallException failure) {
      if (isRemoved(failure)) {
        return Optional.empty();
      }
      throw failure;
    }
    var children = new ArrayList<Cgroup>();
    for (HostPath child : childrenOf(path)) {
      read(child, depth + 1, count, processCount).ifPresent(children::add);
    }
    // v2 shows a task of another pid namespace as 0; v1 does not show it at all.
    List<Integer> processes = members.stream().filter(pid -> pid > 0).toList();
    boolean populated =
        !members.isEmpty()
            || children.stream().anyMatch(Cgroup::populated)
            || file(path.resolve("cgroup.events")).orElse("").contains("populated 1");
    return Optional.of(new Cgroup(path, processes, populated, List.copyOf(children)));
  }

  private static void forEachMember(HostPath path, Lines.Action action) throws SystemCallException {
    try {
      Lines.forEach(path.resolve("cgroup.procs"), action);
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.EOPNOTSUPP)) {
        throw failure;
      }
      Lines.forEach(path.resolve("cgroup.threads"), action);
    }
  }

  private static Optional<String> file(HostPath path) throws SystemCallException {
    try {
      return Optional.of(new String(Fd.readFile(path, MAX_FILE_BYTES), US_ASCII));
    } catch (SystemCallException failure) {
      if (isRemoved(failure)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  private static boolean isRemoved(SystemCallException failure) {
    return failure.is(Errno.ENOENT, Errno.ENODEV);
  }

  /**
   * rmdir(2), the only way that a cgroup goes. EBUSY while it has a child or a task, or just had.
   */
  public static void remove(HostPath path) throws SystemCallException {
    if (!isCgroup(path)) {
      throw new SystemCallException("remove as a cgroup", path, Errno.EINVAL);
    }
    Sys.check(
        Libc.INSTANCE.unlinkat(Sys.AT_FDCWD, path.cString(), Sys.AT_REMOVEDIR), "rmdir", path);
  }

  /** This cgroup and its descendants, each before its parent. */
  public Stream<Cgroup> leavesFirst() {
    return Stream.concat(children.stream().flatMap(Cgroup::leavesFirst), Stream.of(this));
  }
}
