package io.sandsweep.model;

/**
 * The node's use of two things that the kernel can run out of.
 *
 * @param mounts in the host's namespace
 * @param mountLimit {@code fs.mount-max}; 0 on a kernel that has none
 */
public record NodeCounts(int mounts, int mountLimit, long dyingCgroups) {
  public static final NodeCounts NONE = new NodeCounts(0, 0, 0);
}
