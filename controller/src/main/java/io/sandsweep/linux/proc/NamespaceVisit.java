package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.TableExcerpt;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Filesystem;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;

/** Reads a table that no process shows whole: a thread joins the namespace, and ends there. */
sealed interface NamespaceVisit {
  record Read(TableExcerpt excerpt) implements NamespaceVisit {}

  /** The way there has gone, or leads elsewhere now. */
  record Missed() implements NamespaceVisit {}

  record Blocked() implements NamespaceVisit {}

  record Failed(SystemCallException failure) implements NamespaceVisit {}

  /** The kernel does not let sandsweep in. */
  record Refused() implements NamespaceVisit {}

  /** {@code route} is the namespace files to enter in turn, each a path in the one before. */
  static NamespaceVisit to(long id, List<HostPath> route, MountFilter filter, long room)
      throws IOException {
    NamespaceVisit visit =
        AbandonableReads.one(
                "namespace " + id + " by " + route, key -> enter(id, route, filter, room))
            .orElse(new Blocked());
    if (visit instanceof Failed failed) {
      Proc.rethrowIfOurs(failed.failure);
    }
    return visit;
  }

  /** Leaves the calling thread in that namespace, whose /proc is not to be relied on. */
  private static NamespaceVisit enter(
      long id, List<HostPath> route, MountFilter filter, long room) {
    try (Fd self = Fd.open(HostPath.of("/proc/thread-self"), Sys.O_PATH)) {
      if (Libc.INSTANCE.unshare(Sys.CLONE_FS) < 0) {
        return new Refused();
      }
      for (HostPath step : route) {
        // Only a handle at first: the path may lead to a device or a FIFO by now.
        try (Fd handle = Fd.open(step, Sys.O_PATH)) {
          if (handle.filesystem().magic() != Filesystem.NAMESPACE) {
            return new Missed();
          }
          try (Fd namespace = openIn(self, "fd/" + handle.number())) {
            if (Libc.INSTANCE.setns(namespace.number(), Sys.CLONE_NEWNS) < 0) {
              return Sys.errno().equals(Errno.EPERM) ? new Refused() : new Missed();
            }
          }
        }
      }
      return NumberSet.inodeIn(Fd.readLink(self.number(), HostPath.of("ns/mnt")), "mnt") == id
          ? new Read(
              TableExcerpt.read(() -> openIn(self, "mountinfo"), HostPath.ROOT, filter, room))
          : new Missed();
    } catch (SystemCallException failure) {
      return new Failed(failure);
    }
  }

  private static Fd openIn(Fd directory, String name) throws SystemCallException {
    HostPath path = HostPath.of(name);
    int number = Libc.INSTANCE.openat(directory.number(), path.cString(), Sys.O_CLOEXEC, 0);
    Sys.check(number, "open", path);
    return new Fd(number, path);
  }
}
