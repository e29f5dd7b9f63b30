package io.sandsweep.linux.sys;

/** What {@code fstatfs} says. */
public record Filesystem(
    long magic,
    long blockBytes,
    long usedBlocks,
    long availableBlocks,
    long usedInodes,
    long freeInodes) {
  public static final long CGROUP_V1 = 0x27E0EB;
  public static final long CGROUP_V2 = 0x63677270;
  public static final long NAMESPACE = 0x6E736673;

  /** Of blocks or of inodes, whichever is scarcer, counted as {@code df} does. */
  public int percentUsed() {
    return Math.max(percent(usedBlocks, availableBlocks), percent(usedInodes, freeInodes));
  }

  public long bytes() {
    return blockBytes * (usedBlocks + availableBlocks);
  }

  private static int percent(long used, long free) {
    return used <= 0 || free < 0 ? 0 : (int) Math.ceil(100.0 * used / ((double) used + free));
  }
}
