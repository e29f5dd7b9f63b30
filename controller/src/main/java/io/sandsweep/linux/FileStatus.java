package io.sandsweep.linux;

/** What {@code fstat} says. */
public record FileStatus(
    long device, long inode, int mode, int uid, int gid, long size, long modifiedEpochSecond) {

  public FileType type() {
    return FileType.ofDirent((mode >> 12) & 0xF);
  }

  public int permissions() {
    return mode & 07777;
  }

  /** Whether only this process's user can change it. */
  public boolean isOursAlone() {
    return uid == Sys.posix().geteuid() && (mode & 0022) == 0;
  }

  boolean isSameFile(FileStatus other) {
    return device == other.device && inode == other.inode;
  }
}
