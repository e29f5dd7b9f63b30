package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Lines;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A socket that is bound to a file holds that file's mount, and its descriptor does not say so. */
final class UnixSockets {
  /** Past these, a search misses the sockets of some processes, and the heap is safe. */
  private static final int MAX_SOCKETS = 20_000;

  private static final int MAX_SOCKETS_IN_A_NETWORK = 5_000;
  private static final int MAX_NAME_BYTES = 108;
  private static final long SIOCUNIXFILE = 0x89E0;

  /** Six fields, the inode, and a name that is not abstract. */
  private static final Pattern BOUND =
      Pattern.compile("(?:\\S+ +){6}(\\d+) ([^@\\x00][^\\x00]*)", Pattern.DOTALL);

  record Binding(int mountId, HostPath path) {}

  private final NumberSet networksRead = new NumberSet();
  private final Map<HostPath, HostPath> names = new ConcurrentHashMap<>();

  /** The names that were given to {@code bind}, by what a link to each socket reads. */
  Map<HostPath, HostPath> namesFor(Proc process) throws SystemCallException {
    long network = process.readLink("ns/net").map(it -> NumberSet.inodeIn(it, "net")).orElse(0L);
    if (network != 0 && !networksRead.contains(network)) {
      int most = Math.min(MAX_SOCKETS, names.size() + MAX_SOCKETS_IN_A_NETWORK);
      try {
        Lines.forEach(
            process.directory().resolve("net/unix"),
            row -> {
              if (names.size() < most) {
                parse(row).ifPresent(bound -> names.put(bound.getKey(), bound.getValue()));
              }
            });
        networksRead.add(network);
      } catch (SystemCallException failure) {
        if (!Proc.hasExited(failure)) {
          throw failure;
        }
      }
    }
    return names;
  }

  /** A socket's link and its name, if it is bound to a file. */
  static Optional<Map.Entry<HostPath, HostPath>> parse(String row) {
    Matcher bound = BOUND.matcher(row);
    return bound.matches() && bound.group(2).length() <= MAX_NAME_BYTES
        ? Optional.of(
            Map.entry(
                HostPath.of("socket:[" + bound.group(1) + "]"), HostPath.ofOctets(bound.group(2))))
        : Optional.empty();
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
