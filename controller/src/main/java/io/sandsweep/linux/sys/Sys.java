package io.sandsweep.linux.sys;

import io.sandsweep.util.HostPath;

/**
 * The kernel's numbers, per architecture, and the one place where a result becomes an exception.
 */
public final class Sys {
  public static final int PATH_MAX = 4096;

  private static final boolean ARM64 = isArm64();

  public static final int AT_FDCWD = -100;
  public static final int AT_SYMLINK_NOFOLLOW = 0x100;
  public static final int AT_REMOVEDIR = 0x200;

  public static final int CLONE_FS = 0x200;
  public static final int CLONE_NEWNS = 0x20000;

  public static final int O_RDONLY = 0;
  public static final int O_WRONLY = 1;
  static final int O_RDWR = 2;
  static final int O_CREAT = 0x40;
  public static final int O_EXCL = 0x80;
  static final int O_APPEND = 0x400;
  public static final int O_NONBLOCK = 0x800;
  static final int O_DIRECTORY = ARM64 ? 0x4000 : 0x10000;
  public static final int O_NOFOLLOW = ARM64 ? 0x8000 : 0x20000;
  public static final int O_CLOEXEC = 0x80000;
  public static final int O_PATH = 0x200000;

  /** The differences in {@code struct stat}. The gid follows the uid. */
  static final int STAT_MODE_AT = ARM64 ? 16 : 24;

  static final int STAT_UID_AT = ARM64 ? 24 : 28;
  static final int STAT_LINKS_AT = ARM64 ? 20 : 16;

  static final long FSTAT = ARM64 ? 80 : 5;
  static final long FSTATAT = ARM64 ? 79 : 262;
  static final long GETDENTS64 = ARM64 ? 61 : 217;
  public static final long IOCTL = ARM64 ? 29 : 16;
  public static final long KCMP = ARM64 ? 272 : 312;
  public static final long IOPRIO_SET = ARM64 ? 30 : 251;

  static final long STATX = ARM64 ? 291 : 332;
  static final long OPEN_TREE = 428;
  public static final long FSOPEN = 430;
  public static final long FSCONFIG = 431;
  public static final long FSMOUNT = 432;
  public static final long PIDFD_OPEN = 434;
  static final long OPENAT2 = 437;
  public static final long PIDFD_GETFD = 438;

  private Sys() {}

  public static Errno errno() {
    return new Errno(jnr.ffi.Runtime.getSystemRuntime().getLastError());
  }

  public static void check(long result, String operation, HostPath path)
      throws SystemCallException {
    if (result < 0) {
      throw new SystemCallException(operation, path, errno());
    }
  }

  private static boolean isArm64() {
    String architecture = System.getProperty("os.arch");
    return switch (architecture) {
      case "aarch64" -> true;
      case "amd64" -> false;
      default -> throw new UnsupportedOperationException("unsupported processor: " + architecture);
    };
  }
}
