package io.sandsweep.linux;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A socket that is bound to a file holds that file's mount, and its descriptor does not say so. */
final class UnixSockets {
  private static final int MAX_TABLE_BYTES = 16 << 20;
  private static final long SIOCUNIXFILE = 0x89E0;

  /** Six fields, the inode, and a name that is not abstract. */
  private static final Pattern BOUND =
      Pattern.compile("(?:\\S+ +){6}(\\d+) ([^@\\x00][^\\x00]*)", Pattern.DOTALL);

  record Binding(int mountId, HostPath path) {}

  private final Map<HostPath, Map<HostPath, HostPath>> byNetwork = new ConcurrentHashMap<>();

  /** The names that were given to {@code bind}, by what a link to each socket reads. */
  Map<HostPath, HostPath> namesFor(Proc process) {
    HostPath network = process.link("ns/net").orElse(process.directory());
    // Not computeIfAbsent, which would hold a lock over a read that may block.
    Map<HostPath, HostPath> names = byNetwork.get(network);
    if (names == null) {
      names = parse(process.lines("net/unix", MAX_TABLE_BYTES));
      byNetwork.put(network, names);
    }
    return names;
  }

  static Map<HostPath, HostPath> parse(Iterable<String> table) {
    var names = new HashMap<HostPath, HostPath>();
    for (String row : table) {
      Matcher bound = BOUND.matcher(row);
      if (bound.matches()) {
        names.put(
            HostPath.of("socket:[" + bound.group(1) + "]"), HostPath.ofOctets(bound.group(2)));
      }
    }
    return names;
  }

  /**
   * Asks the socket itself, since its name may be relative, lead through a symlink or be out of
   * date. Empty before Linux 5.6, and for a descriptor that only one thread has.
   */
  static Optional<Binding> bindingOf(Proc process, int descriptor, HostPath socket) {
    try (Fd pidfd = call(Sys.PIDFD_OPEN, process.pid(), 0, socket);
        Fd copy = call(Sys.PIDFD_GETFD, pidfd.number(), descriptor, socket)) {
      if (!Fd.readLink(copy.magicLink()).equals(socket)) {
        return Optional.empty();
      }
      try (Fd file = call(Sys.IOCTL, copy.number(), SIOCUNIXFILE, socket)) {
        return Optional.of(new Binding(file.mountId(), Fd.readLink(file.magicLink())));
      }
    } catch (SystemCallException unsupportedOrGone) {
      return Optional.empty();
    }
  }

  private static Fd call(long number, long first, long second, HostPath label)
      throws SystemCallException {
    long result = Libc.INSTANCE.syscall(number, first, second, 0);
    Sys.check(result, "look at", label);
    return new Fd((int) result, label);
  }
}
