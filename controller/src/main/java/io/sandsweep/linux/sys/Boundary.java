package io.sandsweep.linux.sys;

import io.sandsweep.util.HostPath;

/**
 * The two ways to open one name without following a symlink or entering a mount. Both see a bind
 * from the same filesystem, which device numbers cannot. A descriptor that either returns stays on
 * its mount, whatever is mounted over it later.
 */
public enum Boundary {
  /** Linux 5.6 and later: the kernel refuses to cross. */
  OPENAT2 {
    @Override
    int open(Directory parent, HostPath name, int flags) throws SystemCallException {
      long number = openat2(parent.number(), name, flags);
      if (number >= 0) {
        return (int) number;
      }
      // A symlink on the way fails as it does at the end of the path.
      Errno errno = Sys.errno();
      throw new SystemCallException(
          "open", parent.path().resolve(name), errno.equals(Errno.ELOOP) ? Errno.ENOTDIR : errno);
    }

    @Override
    boolean opensInOneCall(HostPath path) {
      return !path.isAbsolute() && path.length() > 0 && path.length() < Sys.PATH_MAX;
    }
  },

  /** Linux 3.15 and later: take an inert handle, and use it only if it is on the parent's mount. */
  MOUNT_ID {
    @Override
    int open(Directory parent, HostPath name, int flags) throws SystemCallException {
      int inert = Sys.O_PATH | Sys.O_NOFOLLOW | Sys.O_CLOEXEC;
      int number = Libc.INSTANCE.openat(parent.number(), name.cString(), inert, 0);
      parent.check(number, "open", name);
      try (var handle = new Fd(number, name)) {
        // Ids are reused, but not while both descriptors pin their mounts.
        if (handle.mountId() != parent.mountId()) {
          throw new SystemCallException("open", parent.path().resolve(name), Errno.EXDEV);
        }
        HostPath same = (flags & Sys.O_DIRECTORY) != 0 ? HostPath.DOT : handle.magicLink();
        int reopened = Libc.INSTANCE.openat(number, same.cString(), flags | Sys.O_CLOEXEC, 0);
        parent.check(reopened, "open", name);
        return reopened;
      }
    }
  };

  private static final long RESOLVE_NO_XDEV = 0x01;
  private static final long RESOLVE_NO_SYMLINKS = 0x04;

  static final Boundary BEST = detect();

  /** Fails with EXDEV at a mount point, and with ENOSYS if the kernel cannot show one. */
  abstract int open(Directory parent, HostPath name, int flags) throws SystemCallException;

  /** Whether {@link #open} guards every name of this path, and so can be given all of it. */
  boolean opensInOneCall(HostPath path) {
    return false;
  }

  private static long openat2(int directory, HostPath name, int flags) {
    long[] how = {flags | Sys.O_NOFOLLOW | Sys.O_CLOEXEC, 0, RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS};
    return Libc.INSTANCE.syscall(
        Sys.OPENAT2, directory, name.cString(), how, (long) Long.BYTES * how.length);
  }

  /** Tries the call, since a seccomp filter can refuse what the kernel's version promises. */
  private static Boundary detect() {
    long number = openat2(Sys.AT_FDCWD, HostPath.ROOT, Sys.O_PATH);
    if (number < 0) {
      return MOUNT_ID;
    }
    Libc.INSTANCE.close((int) number);
    return OPENAT2;
  }
}
