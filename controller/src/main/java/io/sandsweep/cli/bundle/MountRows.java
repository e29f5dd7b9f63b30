package io.sandsweep.cli.bundle;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.bundle.MountRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Leaves the credentials out of a mount table's rows. A mount's options are whatever its maker
 * passed, such as {@code secret=...}. No list of bad words would be complete, so only forms that
 * are known to be harmless are kept. {@link Mount} does the same for the source.
 */
final class MountRows {
  private static final Set<String> FLAGS =
      Set.of(
          "ro",
          "rw",
          "sync",
          "dirsync",
          "lazytime",
          "seclabel",
          "discard",
          "nouuid",
          "noquota",
          "inode64",
          "noswap",
          "hard",
          "soft",
          "nolock",
          "noresvport",
          "acl",
          "allow_other",
          "default_permissions",
          "volatile",
          "emergency_ro",
          "shutdown");
  private static final Pattern SETTING =
      Pattern.compile(
          "(?:size|nr_inodes|mode|uid|gid|user_id|group_id|max_read|rsize|wsize|timeo|retrans|vers|nconnect)=\\d{1,12}(?:\\.\\d|k)?"
              + "|errors=(?:continue|remount-ro|panic)|data=(?:ordered|writeback|journal)|proto=(?:tcp|udp|rdma)6?");

  private MountRows() {}

  static MountRow of(Mount mount) {
    List<String> all = List.of(mount.options().split(",", -1));
    var options =
        new ArrayList<>(
            all.stream()
                .filter(it -> FLAGS.contains(it) || SETTING.matcher(it).matches())
                .toList());
    if (options.size() < all.size()) {
      options.add(Mount.OMITTED);
    }

    return new MountRow(
        mount.id(),
        mount.parentId(),
        mount.source().device(),
        mount.source().path().toString(),
        mount.point().toString(),
        propagation(mount),
        mount.type(),
        mount.origin(),
        List.copyOf(options));
  }

  private static String propagation(Mount mount) {
    List<String> groups =
        Stream.of("shared:" + mount.peerGroup(), "master:" + mount.master())
            .filter(group -> !group.endsWith(":0"))
            .toList();
    return groups.isEmpty() ? "private" : String.join(" ", groups);
  }
}
