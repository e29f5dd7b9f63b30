package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.Optional;

/** The kernel does not give out a path past 4,096 bytes, but it does give out its beginning. */
final class LongPaths {
  private static final HostPath STRIDE = HostPath.of("../".repeat(1024));
  private static final int MAX_CLIMBS = 1 << 16;

  private LongPaths() {}

  /** The path of the nearest directory above that has one. It climbs in strides, then by one. */
  static Optional<HostPath> above(Fd directory) throws SystemCallException {
    Fd reached = up(directory, HostPath.DOT);
    try {
      HostPath step = STRIDE;
      for (int climbs = 0; climbs < MAX_CLIMBS; climbs++) {
        try (Fd next = up(reached, step)) {
          Optional<HostPath> path = next.currentPath();
          if (path.isEmpty()) {
            reached.close();
            reached = up(next, HostPath.DOT);
          } else if (step.equals(STRIDE)) {
            step = HostPath.DOT_DOT;
          } else {
            return path;
          }
        }
      }
      return Optional.empty();
    } finally {
      reached.close();
    }
  }

  private static Fd up(Fd from, HostPath step) throws SystemCallException {
    int number = Libc.INSTANCE.openat(from.number(), step.cString(), Sys.O_PATH | Sys.O_CLOEXEC, 0);
    Sys.check(number, "climb from", from.path());
    return new Fd(number, from.path());
  }
}
