package io.sandsweep.linux.sys;

import java.io.IOException;

/**
 * What is held in memory all at once, and how much of it fits a heap of 128 MiB. Another heap
 * changes each in proportion. Past one, the answer is a refusal instead of an OutOfMemoryError.
 */
public enum Limit {
  MOUNTS_IN_A_TABLE(40_000, "mounts in one namespace"),
  TABLE_BYTES(16 << 20, "bytes in one mount table"),
  OTHER_TABLES_BYTES(12 << 20, "bytes of rows from the tables of other namespaces"),
  SANDBOXES(10_000, "sandboxes"),
  EXAMINED_BYTES(8 << 20, "bytes of entries and cgroups in the large sandboxes together"),
  PARTS(5_000, "volumes and other entries in one sandbox"),
  LISTED(50_000, "entries"),
  CGROUPS(10_000, "cgroups in one sandbox");

  /** In quarters of 128 MiB. Rounded, since the JVM reports a little less than -Xmx. */
  private static final long HEAP =
      Math.max(1, Math.round(Runtime.getRuntime().maxMemory() / (double) (32 << 20)));

  /** The heap has room for any one of a node's limits, but not for all three at once. */
  private static final int PERCENT_TOGETHER = 180;

  private final long usual;
  private final String what;

  Limit(long usual, String what) {
    this.usual = usual;
    this.what = what;
  }

  public long value() {
    return usual * HEAP / 4;
  }

  public void check(long count) throws IOException {
    if (isPassed(count)) {
      throw new IOException("there are " + this + "; a larger -Xmx raises that limit");
    }
  }

  /** The limits of a node, each by itself and all together. */
  public static void checkNode(int mounts, long bytes, int sandboxes) throws IOException {
    SANDBOXES.check(sandboxes);

    long percent =
        SANDBOXES.percent(sandboxes)
            + MOUNTS_IN_A_TABLE.percent(mounts)
            + TABLE_BYTES.percent(bytes);
    if (percent > PERCENT_TOGETHER) {
      throw new IOException(
          "%d sandboxes and %d mounts with %d bytes of paths are too much together; a larger -Xmx raises that limit"
              .formatted(sandboxes, mounts, bytes));
    }
  }

  private long percent(long count) {
    return 100 * count / value();
  }

  public boolean isPassed(long count) {
    return count > value();
  }

  @Override
  public String toString() {
    return "more than " + value() + " " + what;
  }
}
