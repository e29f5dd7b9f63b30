package io.sandsweep.linux.sys;

import io.sandsweep.util.HostPath;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/**
 * What tells one file from another when no path leads to it.
 *
 * @param device as "major:minor"
 */
public record FileId(String device, long inode) {
  private static final int NO_AUTOMOUNT_NO_SYNC = 0x800 | 0x4000;
  private static final int INODE_AT = 32;
  private static final int MAJOR_AT = 136;

  /**
   * Follows links. From Linux 4.11 the kernel answers from its memory, without asking the file's
   * server. Empty if the file has gone, or its filesystem is dead.
   */
  public static Optional<FileId> of(HostPath path) {
    // No field is asked for: FUSE would refuse that to a stranger, and these two always come.
    byte[] statx = new byte[256];
    long result =
        Libc.INSTANCE.syscall(
            Sys.STATX, Sys.AT_FDCWD, path.cString(), NO_AUTOMOUNT_NO_SYNC, 0, statx);
    if (result < 0) {
      return Sys.errno().equals(Errno.ENOSYS) ? withoutStatx(path) : Optional.empty();
    }
    ByteBuffer fields = ByteBuffer.wrap(statx).order(ByteOrder.nativeOrder());
    return Optional.of(
        new FileId(
            fields.getInt(MAJOR_AT) + ":" + fields.getInt(MAJOR_AT + 4), fields.getLong(INODE_AT)));
  }

  private static Optional<FileId> withoutStatx(HostPath path) {
    try (Fd file = Fd.reference(path)) {
      return Optional.of(of(file.status()));
    } catch (SystemCallException gone) {
      return Optional.empty();
    }
  }

  public static FileId of(FileStatus status) {
    long major = (status.device() >> 8) & 0xFFF;
    long minor = (status.device() & 0xFF) | ((status.device() >> 12) & 0xFFF00);
    return new FileId(major + ":" + minor, status.inode());
  }
}
