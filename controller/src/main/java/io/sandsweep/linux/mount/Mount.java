package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.model.Filesystem;
import io.sandsweep.util.HostPath;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * One row of mountinfo.
 *
 * @param id unique across namespaces, but reused once the mount is gone
 * @param source what is mounted
 * @param point where
 * @param peerGroup the group that it shares mounts and unmounts with; 0 for none
 * @param master the group that it only receives them from; 0 for none
 * @param origin the source that was named to mount(2) if it cannot hold a secret, or else {@link
 *     #OMITTED}
 * @param options the superblock's, with the kernel's octal escapes still in them
 * @param readOnly whether this mount refuses writes, whatever its superblock does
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
    String options,
    boolean readOnly) {

  public static final String OMITTED = "(omitted)";

  private static final Pattern DEVICE = Pattern.compile("/dev/[\\w.+/-]+");
  private static final Set<String> SERVED =
      Set.of("nfs", "nfs4", "cifs", "smb3", "ceph", "9p", "lustre", "virtiofs");
  private static final Set<String> LOCAL =
      Set.of("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "ramfs");

  /**
   * A source is whatever its maker passed, such as a signed URL or {@code user:password@host}, and
   * it is quoted in events, the journal and the log. No list of bad words would be complete, so
   * only the filesystem's own name and a local device are kept.
   */
  public Mount {
    if (!origin.equals(type) && (hasServer(type) || !DEVICE.matcher(origin).matches())) {
      origin = OMITTED;
    }
  }

  /** A mount that allows writes. */
  public Mount(
      int id,
      int parentId,
      Location source,
      HostPath point,
      int peerGroup,
      int master,
      String type,
      String origin,
      String options) {
    this(id, parentId, source, point, peerGroup, master, type, origin, options, false);
  }

  public Filesystem filesystem() {
    return new Filesystem(type, origin);
  }

  public boolean isFuse() {
    return isFuse(type);
  }

  private static boolean isFuse(String type) {
    return type.startsWith("fuse") && !type.equals("fusectl");
  }

  /** Whether a daemon or a remote machine answers for it. Only these heed MNT_FORCE. */
  public boolean hasServer() {
    return hasServer(type);
  }

  private static boolean hasServer(String type) {
    return isFuse(type) || SERVED.contains(type);
  }

  /** Whether it is known to need no daemon or remote machine. An overlay's layers may. */
  public boolean isLocal() {
    return LOCAL.contains(type);
  }

  public boolean bindsMountNamespace() {
    return type.equals("nsfs") && NumberSet.inodeIn(source.path(), "mnt") != 0;
  }

  /** Where a path at or below this mount's point leads, unless another mount covers it. */
  public Location locate(HostPath path) {
    return source.resolve(path.relativeTo(point));
  }

  /** Mounts are the keys of many maps, and the id nearly tells them apart. */
  @Override
  public int hashCode() {
    return id;
  }
}
