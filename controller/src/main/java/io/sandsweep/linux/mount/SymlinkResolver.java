package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Resolves the host's paths one name at a time, and asks no filesystem that could hang. For one
 * look at the node: it remembers the names that were no symlinks.
 */
public final class SymlinkResolver {
  private static final int MAX_LINKS = 40;

  /** Besides the local ones: what a host's root or its /dev can be. */
  private static final Set<String> SAFE_TO_ASK =
      Set.of("overlay", "rootfs", "squashfs", "erofs", "devtmpfs");

  private final MountTable host;
  private final Set<HostPath> plain = new HashSet<>();

  public SymlinkResolver(MountTable host) {
    this.host = host;
  }

  /**
   * Empty if it leads nowhere, or through procfs, whose links meant something else to the process
   * that wrote the path. On a filesystem that is not asked, names are taken as they stand.
   */
  public Optional<HostPath> resolve(HostPath absolute) {
    var names = new ArrayDeque<>(absolute.names());
    HostPath reached = HostPath.ROOT;
    for (int links = 0; !names.isEmpty(); ) {
      HostPath name = names.remove();
      HostPath next = name.equals(HostPath.DOT_DOT) ? reached.parent() : reached.resolve(name);
      try {
        HostPath target = targetOf(next).orElse(null);
        if (target == null) {
          reached = next;
        } else if (++links > MAX_LINKS) {
          return Optional.empty();
        } else {
          List<HostPath> more = target.names();
          for (int i = more.size() - 1; i >= 0; i--) {
            names.push(more.get(i));
          }
          reached = target.isAbsolute() ? HostPath.ROOT : reached;
        }
      } catch (SystemCallException leadsNowhere) {
        return Optional.empty();
      }
    }
    return Optional.of(reached);
  }

  /** Empty if it is no symlink. */
  private Optional<HostPath> targetOf(HostPath path) throws SystemCallException {
    Mount mount = plain.contains(path) ? null : host.containing(path).orElse(null);
    if (mount != null && mount.type().equals("proc")) {
      throw new SystemCallException("resolve", path, Errno.ENOENT);
    }
    if (mount == null || !(mount.isLocal() || SAFE_TO_ASK.contains(mount.type()))) {
      return Optional.empty();
    }
    try {
      return Optional.of(Fd.readLink(path));
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.EINVAL)) {
        throw failure;
      }
      plain.add(path);
      return Optional.empty();
    }
  }
}
