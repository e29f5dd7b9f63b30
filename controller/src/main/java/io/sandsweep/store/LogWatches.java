package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.thread.DirectoryChanges;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hears from the kernel in which sandboxes' directories a log may have come or gone. */
final class LogWatches implements AutoCloseable {
  /** Root shares {@code fs.inotify.max_user_watches} with the kubelet, and it can be 8,192. */
  private static final int MAX_WATCHES = 4096;

  /** {@code path} is relative to the directory of the {@code sandbox}, which is in the base. */
  private record Watched(HostPath sandbox, HostPath path) {}

  private final Logs logs;
  private final Map<Integer, Watched> byNumber = new HashMap<>();
  private final Map<HostPath, Set<Integer>> bySandbox = new HashMap<>();
  private @Nullable DirectoryChanges kernel;
  private int base = -1;

  LogWatches(Logs logs) {
    this.logs = logs;
  }

  void watchBase(Directory directory) throws SystemCallException {
    base = kernel().watch(directory);
  }

  /** Returns the number to give to {@link #retain}. */
  int watch(Directory directory, HostPath sandbox, HostPath path) throws SystemCallException {
    int number = kernel().watch(directory);
    if (byNumber.size() >= MAX_WATCHES && !byNumber.containsKey(number)) {
      kernel().unwatch(number);
      throw new SystemCallException(
          "add more than " + MAX_WATCHES + " watches for", directory.path(), Errno.ENOSPC);
    }
    byNumber.put(number, new Watched(sandbox, path));
    return number;
  }

  /** Ends the sandbox's other watches: a directory that was moved away would keep its own. */
  void retain(HostPath sandbox, Set<Integer> numbers) {
    Set<Integer> before =
        numbers.isEmpty() ? bySandbox.remove(sandbox) : bySandbox.put(sandbox, numbers);
    for (int number : Objects.requireNonNullElse(before, Set.<Integer>of())) {
      Watched watched = byNumber.get(number);
      if (!numbers.contains(number) && watched != null && watched.sandbox.equals(sandbox)) {
        byNumber.remove(number);
        Objects.requireNonNull(kernel).unwatch(number);
      }
    }
  }

  /** Gives the names of the sandboxes' directories. Returns false if some news was lost. */
  boolean read(Consumer<HostPath> changed) throws SystemCallException {
    return kernel == null
        || kernel.read(
            (number, name) -> {
              Watched watched = byNumber.get(number);
              if (number == base) {
                changed.accept(name);
              } else if (watched != null && matters(watched.path.resolve(name))) {
                changed.accept(watched.sandbox);
              }
            });
  }

  private boolean matters(HostPath path) {
    return logs.leadsToLogs(path) || logs.fileAt(path).isPresent();
  }

  void await(Duration atMost) {
    if (kernel == null) {
      LockSupport.parkNanos(atMost.toNanos());
    } else {
      kernel.await(atMost);
    }
  }

  private DirectoryChanges kernel() throws SystemCallException {
    if (kernel == null) {
      kernel = new DirectoryChanges();
    }
    return kernel;
  }

  @Override
  public void close() {
    if (kernel != null) {
      kernel.close();
    }
  }
}
