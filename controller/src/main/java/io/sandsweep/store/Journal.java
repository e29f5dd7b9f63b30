package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Every change, with its reason, written before the change is made. Two files of bounded size, and
 * blocks set aside past the end of the newer one, so that a full disk can still be cleaned.
 */
public final class Journal {
  static final HostPath CURRENT = HostPath.of("journal.jsonl");
  static final HostPath PREVIOUS = HostPath.of("journal.1.jsonl");

  private static final JsonLines<JournalEntry> FORMAT =
      new JsonLines<>("sandsweep-journal", 1, JournalEntry.class);
  private static final long FILE_BYTES = 16 << 20;
  private static final long RESERVE_BYTES = 1 << 20;

  /** The first {@code entries} are written; {@code failure} says why the rest are not. */
  public record Written(int entries, @Nullable IOException failure) {}

  private final Directory directory;
  private final long fileBytes;

  Journal(Directory directory, long fileBytes) {
    this.directory = directory;
    this.fileBytes = fileBytes;
  }

  /** Sets room aside at once, while there may still be some. */
  public static Journal open(Directory directory) throws IOException {
    FORMAT.requireKnownVersion(directory, PREVIOUS);
    FORMAT.requireKnownVersion(directory, CURRENT);
    var journal = new Journal(directory, FILE_BYTES);
    journal.append(List.of());
    return journal;
  }

  /** Oldest first. Needs no lock. Returns how many lines are damaged. */
  public static int read(Directory directory, Consumer<JournalEntry> entries) throws IOException {
    return FORMAT.read(directory, PREVIOUS, entries) + FORMAT.read(directory, CURRENT, entries);
  }

  /**
   * Writes as many as fit, in order, and syncs them together. Commands append beside the
   * controller.
   */
  public Written append(List<JournalEntry> entries) throws IOException {
    Written written = appendUnsynced(entries);
    sync();
    return written;
  }

  /**
   * It holds no lock, so that no writer waits for another's fsync. Any writer may have begun a new
   * file meanwhile, so it syncs both, and their names.
   */
  public void sync() throws IOException {
    for (HostPath name : List.of(CURRENT, PREVIOUS)) {
      try (Fd file = directory.openFile(name)) {
        file.sync();
      } catch (SystemCallException failure) {
        if (!failure.is(Errno.ENOENT)) {
          throw failure;
        }
      }
    }
    directory.sync();
  }

  /** The entries outlast this process at once, and a power cut after the next {@link #sync}. */
  public Written appendUnsynced(List<JournalEntry> entries) throws IOException {
    try (Directory turn = directory.enter(HostPath.DOT)) {
      turn.lock();
      int written = 0;
      while (true) {
        Written part = appendToCurrent(entries.subList(written, entries.size()));
        written += part.entries;
        if (written == entries.size() || part.failure != null) {
          return new Written(written, part.failure);
        }
        // On a full disk, the room that this file did not use is all that the next one can have.
        try (Fd full = directory.appendTo(CURRENT)) {
          full.truncate(full.status().size());
        }
        directory.replace(CURRENT, PREVIOUS);
      }
    }
  }

  /** Stops when the file has reached its size. */
  private Written appendToCurrent(List<JournalEntry> entries) throws IOException {
    try (Fd file = directory.appendTo(CURRENT)) {
      long size = file.status().size();
      int written = 0;
      IOException failure = null;
      try {
        size += write(file, size == 0 ? FORMAT.header() : endOfTornLine(file, size));
        for (; written < entries.size() && size < fileBytes; written++) {
          for (JournalEntry piece : entries.get(written).pieces()) {
            size += write(file, JsonLines.line(piece));
          }
        }
      } catch (IOException full) {
        failure = full;
      }
      reserve(file, size);
      return new Written(written, failure);
    }
  }

  /** After a crash or a full disk, the next entry must not become the tail of a torn one. */
  private static byte[] endOfTornLine(Fd file, long size) throws SystemCallException {
    byte[] last = new byte[1];
    file.seek(size - 1);
    return file.read(last) == 1 && last[0] != '\n' ? new byte[] {'\n'} : new byte[0];
  }

  private static int write(Fd file, byte[] bytes) throws SystemCallException {
    file.write(bytes);
    return bytes.length;
  }

  private static void reserve(Fd file, long size) {
    for (long bytes : new long[] {RESERVE_BYTES, RESERVE_BYTES / 2}) {
      try {
        file.reserve(size, bytes);
        return;
      } catch (SystemCallException fullOrUnsupported) {
        // What was set aside before remains, and the next batch tries again.
      }
    }
  }
}
