package io.sandsweep.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The kept sandboxes. A sandbox is kept while the list in the state directory or its file among the
 * {@link KeepFiles} says so.
 *
 * <p>A worker announces its {@link Work} and then reads the marks; {@code keep} writes a mark and
 * then waits for announced work. So one always sees the other, whichever process the worker is in.
 */
public record KeepList(Directory state, KeepFiles files) {
  private static final StoredList<KeepMark> KEPT = StoredList.of("kept", KeepMark.class);
  private static final StoredList<KeepMark> UNDONE = StoredList.of("unkept", KeepMark.class);
  private static final int MAX_UNDONE = 1000;
  private static final long RESERVE_BYTES = 64 << 10;
  private static final HostPath WORK = HostPath.of("work.lock");
  private static final Duration READ_INTERVAL = Duration.ofMillis(100);

  /** Those in force first, so the first mark of an id is the one that counts. Needs no lock. */
  List<KeepMark> read() throws IOException {
    // In the opposite order to an undo's writes, so that one of the lists has the mark.
    List<KeepMark> marks = inForce();
    marks.addAll(UNDONE.read(state));
    return marks;
  }

  private List<KeepMark> inForce() throws IOException {
    var marks = new ArrayList<>(KEPT.read(state));
    marks.addAll(files.read());
    return marks;
  }

  public Optional<KeepMark> find(String id) throws IOException {
    return inForce().stream().filter(mark -> mark.id().equals(id)).findFirst();
  }

  /** To the list alone. */
  public void add(KeepMark mark) throws IOException {
    KEPT.change(
        state,
        all -> {
          if (all.stream().noneMatch(other -> other.id().equals(mark.id()))) {
            all.add(mark);
          }
        });
    JsonLines.reserve(state, KEPT.file(), RESERVE_BYTES);
  }

  public void undo(KeepMark mark, Instant now) throws IOException {
    UNDONE.change(
        state,
        all -> {
          all.removeIf(other -> other.id().equals(mark.id()));
          all.add(new KeepMark(mark.id(), mark.since(), now));
          all.subList(0, Math.max(0, all.size() - MAX_UNDONE)).clear();
        });
    KEPT.change(state, all -> all.removeIf(other -> other.id().equals(mark.id())));
    JsonLines.reserve(state, KEPT.file(), RESERVE_BYTES);
    files.remove(mark.id());
  }

  /** Makes the lock file, and sets room aside for a mark, while the disk still has some. */
  void prepare() throws IOException {
    state.appendTo(WORK).close();
    JsonLines.reserve(state, KEPT.file(), RESERVE_BYTES);
  }

  public static boolean isWorkedOn(Directory state, String id) throws IOException {
    try (Fd locks = state.openFile(WORK)) {
      return locks.isByteLocked(byteOf(id));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT)) {
        return false;
      }
      throw failure;
    }
  }

  private static long byteOf(String id) {
    return UUID.nameUUIDFromBytes(id.getBytes(UTF_8)).getLeastSignificantBits() >>> 2;
  }

  /** Work on one sandbox, announced until it is closed. */
  public static final class Work implements AutoCloseable {
    private final KeepList list;
    private final String id;
    private final Fd locks;
    private long readAt = System.nanoTime() - READ_INTERVAL.toNanos();
    private boolean kept;

    public Work(KeepList list, String id) throws IOException {
      this.list = list;
      this.id = id;
      this.locks = list.state.appendTo(WORK);
      try {
        locks.shareByte(byteOf(id));
      } catch (IOException failure) {
        locks.close();
        throw failure;
      }
    }

    /** Cheap enough to ask before every call. A list that cannot be read may name it. */
    public synchronized boolean mustStop() {
      long now = System.nanoTime();
      if (!kept && now - readAt >= READ_INTERVAL.toNanos()) {
        readAt = now;
        try {
          kept = list.find(id).isPresent();
        } catch (IOException unreadable) {
          kept = true;
        }
      }
      return kept;
    }

    @Override
    public void close() {
      locks.close();
    }
  }
}
