package io.sandsweep.linux.tree;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Lets several threads remove one large tree, each with a {@link TreeRemover} of its own on other
 * entries of the first directory that has several. They only get work out of the way: a last walk
 * of the whole tree removes the rest, and it alone says what is left.
 */
public final class SharedRemoval {
  /** Most trees are gone before help could arrive. */
  private static final int ENTRIES_ALONE = 2000;

  private static final int MAX_DESCENT = 16;

  /** Starts a task on a host thread, now, later or never. */
  public interface Helpers {
    void offer(Runnable task);
  }

  private final Directory shared;
  private final Optional<HostPath> origin;
  private final TreeRemover.Scope scope;
  private final TreeRemover.Monitor monitor;
  private final AtomicLong entries;
  private final AtomicLong bytes;

  // Guarded by this.
  private final Deque<Directory.Entry> unclaimed = new ArrayDeque<>();
  private boolean exhausted;
  private int working;

  private SharedRemoval(
      Directory shared,
      TreeRemover.Scope scope,
      TreeRemover.Monitor monitor,
      TreeRemover.Result soFar)
      throws SystemCallException {
    this.shared = shared;
    this.origin = shared.currentPath();
    this.scope = scope;
    this.monitor = monitor;
    this.entries = new AtomicLong(soFar.entries());
    this.bytes = new AtomicLong(soFar.bytes());
  }

  /** As {@link TreeRemover#remove}. {@code monitor} is called from every thread. */
  public static TreeRemover.Result remove(
      Directory parent,
      HostPath name,
      TreeRemover.Scope scope,
      TreeRemover.Monitor monitor,
      Helpers helpers)
      throws IOException {
    TreeRemover.Result alone =
        TreeRemover.remove(
            parent, name, scope, gone -> gone < ENTRIES_ALONE && monitor.proceed(gone));
    if (alone.entries() < ENTRIES_ALONE) {
      return alone;
    }
    TreeRemover.Result soFar = alone;
    try (Directory fork = firstFork(parent, name)) {
      soFar = new SharedRemoval(fork, scope, monitor, alone).share(helpers);
    } catch (SystemCallException goneOrMounted) {
      // The last walk meets the same, and reports it.
    }
    long before = soFar.entries();
    TreeRemover.Result last =
        TreeRemover.remove(parent, name, scope, gone -> monitor.proceed(before + gone));
    return new TreeRemover.Result(
        before + last.entries(), soFar.bytes() + last.bytes(), last.left());
  }

  private static Directory firstFork(Directory parent, HostPath name) throws SystemCallException {
    Directory reached = parent.enter(name);
    for (int depth = 0; ; depth++) {
      try (Directory listed = reached) {
        List<Directory.Entry> first = listed.nextEntries();
        boolean isChain =
            first.size() == 1 && first.get(0).type() == FileType.DIRECTORY && depth < MAX_DESCENT;
        reached = listed.enter(isChain ? first.get(0).name() : HostPath.DOT);
        if (!isChain) {
          return reached;
        }
      }
    }
  }

  private TreeRemover.Result share(Helpers helpers) throws InterruptedIOException {
    helpers.offer(this::work);
    try {
      work();
    } finally {
      // Nobody may be using the descriptor when it closes, and its number is reused.
      awaitHelpers();
    }
    return new TreeRemover.Result(entries.get(), bytes.get(), List.of());
  }

  private void work() {
    for (HostPath name = claim(); name != null; name = claim()) {
      try {
        TreeRemover.Result result =
            TreeRemover.remove(shared, name, scope, gone -> monitor.proceed(entries.get() + gone));
        entries.addAndGet(result.entries());
        bytes.addAndGet(result.bytes());
      } catch (IOException leftForTheLastWalk) {
        // It tries again, and reports.
      } finally {
        release();
      }
    }
  }

  private synchronized @Nullable HostPath claim() {
    try {
      boolean isNewBatch = !exhausted && unclaimed.isEmpty();
      if (isNewBatch) {
        unclaimed.addAll(shared.nextEntries());
      }
      // As in a single walk: before each batch of files, and before each directory.
      Directory.Entry next = exhausted ? null : unclaimed.peek();
      if (next != null && (isNewBatch || next.type() != FileType.REGULAR)) {
        TreeWalk.requireStillIn(origin, shared);
      }
    } catch (SystemCallException leftForTheLastWalk) {
      exhausted = true;
    }
    exhausted |= unclaimed.isEmpty() || !monitor.proceed(entries.get());
    if (exhausted) {
      return null;
    }
    working++;
    return unclaimed.remove().name();
  }

  private synchronized void release() {
    working--;
    notifyAll();
  }

  private synchronized void awaitHelpers() throws InterruptedIOException {
    exhausted = true;
    try {
      while (working > 0) {
        wait();
      }
    } catch (InterruptedException interrupted) {
      throw new InterruptedIOException();
    }
  }
}
