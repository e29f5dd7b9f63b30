package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.LastCheck;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;

/**
 * Acts on the very mount that a table row describes, or fails with EAGAIN because the path now
 * leads elsewhere. No symlink on the way is followed.
 *
 * <p>Limit: umount2(2) takes a name, so a mount made on that name between the check and the call is
 * the one that goes.
 */
public final class Unmounter {
  private static final int UMOUNT_NOFOLLOW = 8;
  private static final long MS_RDONLY = 1;
  private static final long MS_REC = 0x4000;
  private static final long MS_SLAVE = 0x80000;

  /** How hard to try. */
  public enum Manner {
    /** EBUSY while it is held. */
    PLAIN(0),
    /** First aborts every request to the filesystem's server, through whichever mount. */
    FORCE(1),
    /** Takes it and all below it out of the table, and leaves it to its holders. */
    LAZY(2);

    private final int flag;

    Manner(int flag) {
      this.flag = flag;
    }
  }

  private Unmounter() {}

  /** Removes one layer. */
  public static void unmount(Mount mount, Manner manner, LastCheck check) throws IOException {
    HostPath name = mount.point().name();
    try (Fd parent = reach(mount.point().parent())) {
      // Closed again at once: our own descriptor would make the mount busy.
      try (Fd top = handle(parent, name)) {
        requireSame(top, mount);
      } catch (SystemCallException failure) {
        // A dead network mount may refuse even a handle; umount2 does not ask it.
        if (!failure.is(Errno.ESTALE, Errno.EIO, Errno.ENOTCONN, Errno.ENOENT, Errno.EACCES)) {
          throw failure;
        }
      }
      byte[] target = parent.magicLink().resolve(name).cString();
      check.pass();
      int result = Libc.INSTANCE.umount2(target, UMOUNT_NOFOLLOW | manner.flag);
      Sys.check(result, "unmount", mount.point());
    }
  }

  /** Makes a mount and all below it slaves, so that an unmount there reaches no other mount. */
  public static void isolate(Mount mount, LastCheck check) throws IOException {
    try (Fd top = reach(mount.point())) {
      requireSame(top, mount);
      check.pass();
      int result = Libc.INSTANCE.mount(0, top.magicLink().cString(), 0, MS_REC | MS_SLAVE, 0);
      Sys.check(result, "make a slave of", mount.point());
    }
  }

  /**
   * Mounts an empty, read-only tmpfs on top of it, in this namespace alone. It is made a slave
   * first, or the tmpfs would also appear on its source and on every other bind of that.
   */
  public static void cover(Mount mount, LastCheck check) throws IOException {
    byte[] tmpfs = HostPath.of("tmpfs").cString();
    try (Fd top = reach(mount.point())) {
      requireSame(top, mount);
      byte[] target = top.magicLink().cString();
      check.pass();
      Sys.check(Libc.INSTANCE.mount(0, target, 0, MS_SLAVE, 0), "make a slave of", mount.point());
      Sys.check(Libc.INSTANCE.mount(tmpfs, target, tmpfs, MS_RDONLY, 0), "cover", mount.point());
    }
  }

  private static void requireSame(Fd found, Mount expected) throws SystemCallException {
    if (found.mountId() != expected.id()) {
      throw new SystemCallException("find the expected mount at", expected.point(), Errno.EAGAIN);
    }
  }

  /** Name by name: a symlink is opened as itself, and the next lookup in it fails with ENOTDIR. */
  private static Fd reach(HostPath path) throws SystemCallException {
    Fd reached = Fd.open(HostPath.ROOT, Sys.O_PATH);
    for (HostPath name : path.names()) {
      try (Fd parent = reached) {
        reached = handle(parent, name);
      }
    }
    return reached;
  }

  private static Fd handle(Fd parent, HostPath name) throws SystemCallException {
    HostPath path = parent.path().resolve(name);
    int number =
        Libc.INSTANCE.openat(
            parent.number(), name.cString(), Sys.O_PATH | Sys.O_NOFOLLOW | Sys.O_CLOEXEC, 0);
    Sys.check(number, "open", path);
    return new Fd(number, path);
  }
}
