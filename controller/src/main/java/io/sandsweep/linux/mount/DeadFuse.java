package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Finds FUSE mounts whose daemon has gone, and sends none of them a request. A request that is read
 * and never answered would hold the mount, and could not be killed.
 */
public final class DeadFuse {
  /** The kernel lifts this limit to flush a connection that ends. No user can set it as high. */
  private static final List<String> LIMIT_ONCE_ABORTED = List.of("4294967295");

  private static final int FSCONFIG_CMD_CREATE = 6;
  private static final int CLOEXEC = 1;

  private DeadFuse() {}

  /** Those that answer every call with ENOTCONN. None where the kernel cannot be asked. */
  public static List<Mount> among(Collection<Mount> mounts, MountTable host) {
    List<Mount> fuse = mounts.stream().filter(Mount::isFuse).toList();
    if (fuse.isEmpty()) {
      return List.of();
    }
    Optional<Mount> mounted = host.firstOfType("fusectl");
    try (Fd control = mounted.isPresent() ? Directory.at(mounted.get().point()) : unattached()) {
      return fuse.stream().filter(mount -> isAborted(mount, control.magicLink())).toList();
    } catch (SystemCallException noControlFilesystem) {
      return List.of();
    }
  }

  private static boolean isAborted(Mount mount, HostPath control) {
    String[] device = mount.source().device().split(":", 2);
    long number = Long.parseLong(device[0]) << 20 | Long.parseLong(device[1]);
    return Fd.linesIn(control.resolve(number + "/max_background")).equals(LIMIT_ONCE_ABORTED);
  }

  /** The control filesystem, in no namespace's table and for as long as it is open. Linux 5.2. */
  private static Fd unattached() throws SystemCallException {
    HostPath type = HostPath.of("fusectl");
    long context = Libc.INSTANCE.syscall(Sys.FSOPEN, type.cString(), CLOEXEC);
    Sys.check(context, "open the filesystem", type);
    try (Fd open = new Fd((int) context, type)) {
      long created =
          Libc.INSTANCE.syscall(Sys.FSCONFIG, open.number(), FSCONFIG_CMD_CREATE, null, null, 0);
      Sys.check(created, "create the filesystem", type);
      long root = Libc.INSTANCE.syscall(Sys.FSMOUNT, open.number(), CLOEXEC, 0);
      Sys.check(root, "mount", type);
      return new Fd((int) root, type);
    }
  }
}
