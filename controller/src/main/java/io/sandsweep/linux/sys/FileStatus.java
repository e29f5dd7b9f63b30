package io.sandsweep.linux.sys;

import io.sandsweep.util.HostPath;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** What {@code fstat} says. */
public record FileStatus(
    long device,
    long inode,
    int mode,
    int uid,
    int gid,
    long size,
    long allocatedBytes,
    long modifiedEpochSecond) {

  static final int STRUCT_BYTES = 144;

  /** From the kernel's {@code struct stat}. */
  static FileStatus of(byte[] struct) {
    ByteBuffer stat = ByteBuffer.wrap(struct).order(ByteOrder.nativeOrder());
    return new FileStatus(
        stat.getLong(0),
        stat.getLong(8),
        stat.getInt(Sys.STAT_MODE_AT),
        stat.getInt(Sys.STAT_UID_AT),
        stat.getInt(Sys.STAT_UID_AT + 4),
        stat.getLong(48),
        512 * stat.getLong(64),
        stat.getLong(88));
  }

  /** How many hard links the file has; 0 if that cannot be told. */
  public static int linksOf(HostPath path) {
    byte[] stat = new byte[STRUCT_BYTES];
    return Libc.INSTANCE.syscall(Sys.FSTATAT, Sys.AT_FDCWD, path.cString(), stat, 0) < 0
        ? 0
        : ByteBuffer.wrap(stat).order(ByteOrder.nativeOrder()).getInt(Sys.STAT_LINKS_AT);
  }

  public FileType type() {
    return FileType.ofDirent((mode >> 12) & 0xF);
  }

  public int permissions() {
    return mode & 07777;
  }

  /** Whether only this process's user can change it. */
  public boolean isOursAlone() {
    return uid == Posix.INSTANCE.geteuid() && (mode & 0022) == 0;
  }

  public boolean isSameFile(FileStatus other) {
    return device == other.device && inode == other.inode;
  }
}
