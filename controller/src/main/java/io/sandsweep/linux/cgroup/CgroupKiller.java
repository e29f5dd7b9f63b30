package io.sandsweep.linux.cgroup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.LastCheck;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Posix;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Sends SIGKILL to the processes in a cgroup and below it, and to no other. */
public final class CgroupKiller {
  private static final int SIGKILL = 9;
  private static final long PIDFD_SEND_SIGNAL = 424;
  private static final int PIDFDS_AT_ONCE = 256;
  private static final String FREEZER = "freezer.state";
  private static final String KILL = "cgroup.kill";

  /** A task in uninterruptible sleep never freezes, so the wait for all of them is short. */
  private static final Duration FREEZE_POLL = Duration.ofMillis(10);

  private static final int FREEZE_POLLS = 50;

  /** Remembers a freeze on disk, so that a successor can undo it if this process dies. */
  public interface FreezeLog {
    void freezing(HostPath cgroup) throws IOException;

    void thawed(HostPath cgroup) throws IOException;
  }

  private CgroupKiller() {}

  /** {@code tops} are one sandbox's, in each hierarchy. */
  public static void kill(List<HostPath> tops, FreezeLog log, LastCheck check) throws IOException {
    int self = (int) ProcessHandle.current().pid();
    for (HostPath top : tops) {
      if (below(top).stream().anyMatch(each -> each.processes().contains(self))) {
        throw new SystemCallException("kill sandsweep's own cgroup", top, Errno.EPERM);
      }
    }
    for (HostPath top : tops) {
      if (Cgroup.read(top).filter(Cgroup::populated).isEmpty()) {
        continue;
      }
      if (!Cgroup.isCgroup(top)) {
        throw new SystemCallException("kill as a cgroup", top, Errno.EINVAL);
      }
      if (Fd.exists(top.resolve(KILL))) {
        check.pass();
        write(top.resolve(KILL), "1");
      } else if (Fd.exists(top.resolve(FREEZER))) {
        killFrozen(top, log, check);
      } else {
        check.pass();
        signal(top);
      }
    }
  }

  /** Frozen, no process can fork a child that the listing misses. */
  private static void killFrozen(HostPath top, FreezeLog log, LastCheck check) throws IOException {
    boolean logged = isLogged(top, log);
    try {
      check.pass();
    } catch (IOException calledOff) {
      forget(top, log);
      throw calledOff;
    }
    try {
      if (logged) {
        freeze(top);
      }
      signal(top);
    } finally {
      // Whoever froze it: a frozen task dies only when it is thawed.
      thaw(top);
      for (Cgroup each : below(top)) {
        thaw(each.path());
      }
    }
    forget(top, log);
  }

  private static void forget(HostPath top, FreezeLog log) {
    try {
      log.thawed(top);
    } catch (IOException full) {
      // The next start thaws it once more, which changes nothing.
    }
  }

  /** With a full disk it does without the freeze, and a later kill gets what this one missed. */
  private static boolean isLogged(HostPath top, FreezeLog log) {
    try {
      log.freezing(top);
      return true;
    } catch (IOException full) {
      return false;
    }
  }

  private static void freeze(HostPath top) throws SystemCallException {
    HostPath state = top.resolve(FREEZER);
    write(state, "FROZEN");
    for (int poll = 0; poll < FREEZE_POLLS; poll++) {
      if (new String(Fd.readFile(state, 64), US_ASCII).startsWith("FROZEN")) {
        return;
      }
      LockSupport.parkNanos(FREEZE_POLL.toNanos());
    }
  }

  /** Thaws one v1 cgroup, unless it has gone. */
  public static void thaw(HostPath cgroup) throws SystemCallException {
    try {
      write(cgroup.resolve(FREEZER), "THAWED");
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.ENOENT, Errno.ENODEV)) {
        throw failure;
      }
    }
  }

  private static void signal(HostPath top) throws SystemCallException {
    List<Integer> pids = List.copyOf(members(top));
    for (int from = 0; from < pids.size(); from += PIDFDS_AT_ONCE) {
      signal(top, pids.subList(from, Math.min(pids.size(), from + PIDFDS_AT_ONCE)));
    }
  }

  /** Takes a handle on each, then lists again: a pid that was reused meanwhile is not signalled. */
  private static void signal(HostPath top, List<Integer> pids) throws SystemCallException {
    var handles = new HashMap<Integer, Fd>();
    try {
      for (int pid : pids) {
        long number = Libc.INSTANCE.syscall(Sys.PIDFD_OPEN, pid, 0, 0);
        if (number >= 0) {
          handles.put(pid, new Fd((int) number, top));
        }
      }
      Set<Integer> still = members(top);
      for (int pid : pids.stream().filter(still::contains).toList()) {
        Fd handle = handles.get(pid);
        // Before Linux 5.3 there is only the number.
        long result =
            handle == null
                ? Posix.INSTANCE.kill(pid, SIGKILL)
                : Libc.INSTANCE.syscall(PIDFD_SEND_SIGNAL, handle.number(), SIGKILL, 0, 0);
        if (result < 0 && !Sys.errno().equals(Errno.ESRCH)) {
          Sys.check(result, "kill pid " + pid + " in", top);
        }
      }
    } finally {
      handles.values().forEach(Fd::close);
    }
  }

  private static Set<Integer> members(HostPath top) throws SystemCallException {
    var pids = new HashSet<Integer>();
    below(top).forEach(each -> pids.addAll(each.processes()));
    return pids;
  }

  private static List<Cgroup> below(HostPath top) throws SystemCallException {
    return Cgroup.read(top).stream().flatMap(Cgroup::leavesFirst).toList();
  }

  private static void write(HostPath file, String value) throws SystemCallException {
    try (Fd control = Fd.open(file, Sys.O_WRONLY)) {
      control.write(value.getBytes(US_ASCII));
    }
  }
}
