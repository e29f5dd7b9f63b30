package io.sandsweep.linux.thread;

import io.sandsweep.linux.proc.Proc;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicInteger;
import jnr.ffi.Memory;
import jnr.ffi.Pointer;

/**
 * Looks a path up in a child process, ahead of the caller. Nothing can kill a thread whose request
 * a FUSE daemon has read and never answers, and its process could then never exit. A thread that
 * waits for a probe can be killed.
 *
 * <p>The child runs no program: posix_spawn(3) opens the path for it, and then fails to find one.
 */
public final class LookupProbe {
  private static final int FILE_ACTIONS_BYTES = 256;

  /** For descriptors that other threads open between the listing and the spawn. */
  private static final int SPARE_DESCRIPTORS = 64;

  private static final byte[] NO_PROGRAM = {0};
  private static final long[] NO_STRINGS = {0};
  private static final AtomicInteger OUT = new AtomicInteger();

  private LookupProbe() {}

  /** Returns when the lookup has, whatever came of it. */
  public static void visit(HostPath path) throws SystemCallException {
    int highest = Collections.max(Proc.numbersIn(HostPath.of("/proc/thread-self/fd")));
    Libc libc = Libc.INSTANCE;
    Pointer actions =
        Memory.allocateDirect(jnr.ffi.Runtime.getSystemRuntime(), FILE_ACTIONS_BYTES, true);
    libc.posix_spawn_file_actions_init(actions);
    OUT.incrementAndGet();
    try {
      // A probe that never returns must not keep the lock, the port or the caller's pipes.
      for (int fd = 0; fd <= highest + SPARE_DESCRIPTORS; fd++) {
        libc.posix_spawn_file_actions_addclose(actions, fd);
      }
      libc.posix_spawn_file_actions_addopen(
          actions, 0, path.cString(), Sys.O_PATH | Sys.O_NOFOLLOW, 0);
      libc.posix_spawn(new int[1], NO_PROGRAM, actions, 0, NO_STRINGS, NO_STRINGS);
    } finally {
      OUT.decrementAndGet();
      libc.posix_spawn_file_actions_destroy(actions);
    }
  }

  /** Before the process exits: kills those that are still out, as far as the kernel lets it. */
  public static void killAll() {
    if (OUT.get() > 0) {
      ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
    }
  }
}
