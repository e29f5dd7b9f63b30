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

  boolean isSameFile(FileStatus other) {
    return device == other.device && inode == other.inode;
  }
}
