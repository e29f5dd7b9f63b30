package io.sandsweep.linux;

/**
 * One row of mountinfo.
 *
 * @param id unique across namespaces, but reused once the mount is gone
 * @param source what is mounted
 * @param point where
 * @param peerGroup the group that it shares mounts and unmounts with; 0 for none
 * @param master the group that it only receives them from; 0 for none
 * @param origin the device or server that was named to mount(2)
 * @param options the superblock's, with the kernel's octal escapes still in them
 */
public record Mount(
    int id,
    int parentId,
    Location source,
    HostPath point,
    int peerGroup,
    int master,
    String type,
    String origin,
    String options) {

  /** Where a path at or below this mount's point leads, unless another mount covers it. */
  public Location locate(HostPath path) {
    return source.resolve(path.relativeTo(point));
  }
}
