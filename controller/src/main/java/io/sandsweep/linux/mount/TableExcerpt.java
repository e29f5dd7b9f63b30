package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of another namespace's table that bear on an {@link MountFilter}. The table is read as a
 * stream and may be of any size. If even those rows are too many, only the owners that they are
 * tied to are remembered.
 */
public final class TableExcerpt {
  /** About what a row takes in a {@link MountTable}, apart from its text. */
  private static final int ROW_BYTES = 600;

  private static final int MAX_BIND_BYTES = 1 << 20;
  private static final int MAX_READS = 4;
  private static final MountTable EMPTY = new MountTable(List.of());

  public interface Source {
    Fd open() throws SystemCallException;
  }

  private final MountFilter.Sorter sorter;
  private final RowScreen screen;
  private final long room;
  private final Map<Integer, Mount> kept = new LinkedHashMap<>();
  private final Map<Location, Mount> namespaceBinds = new LinkedHashMap<>();
  private IntStream.Builder parentsOfDropped = IntStream.builder();
  private final NumberSet mountIds = new NumberSet();
  private Optional<MountTable> table = Optional.empty();
  private long bytes;
  private long bindBytes;
  private boolean hasRoot;

  private TableExcerpt(MountFilter filter, long room) {
    this.sorter = filter.new Sorter();
    this.screen = filter.screen();
    this.room = room;
  }

  /** {@code root} is the reader's root in its namespace, and {@code room} is in bytes of heap. */
  public static TableExcerpt read(Source source, HostPath root, MountFilter filter, long room)
      throws SystemCallException {
    var excerpt = new TableExcerpt(filter, room);
    for (int reads = 1; reads <= MAX_READS; reads++) {
      try (Fd file = source.open()) {
        if (excerpt.readOnce(
            file, root, reads == 1 && MountTable.READS_MISS_ROWS, Long.MAX_VALUE)) {
          break;
        }
      }
    }
    excerpt.kept.clear();
    return excerpt;
  }

  /**
   * One try, for a reader at its namespace's root. It stops as soon as the rows and the bound
   * namespaces take more than {@code room}.
   */
  public static Optional<TableExcerpt> readIfSmall(Source source, MountFilter filter, long room)
      throws SystemCallException {
    if (MountTable.READS_MISS_ROWS) {
      return Optional.empty();
    }
    var excerpt = new TableExcerpt(filter, room);
    try (Fd file = source.open()) {
      excerpt.readOnce(file, HostPath.ROOT, false, room);
    }
    excerpt.kept.clear();
    return excerpt.table.map(whole -> excerpt);
  }

  /** False if another read would do better. */
  private boolean readOnce(Fd file, HostPath root, boolean mayMissRows, long stopAtBytes) {
    parentsOfDropped = IntStream.builder();
    try {
      MountInfo.streamUntrusted(
          file,
          root,
          new MountInfo.Rows() {
            @Override
            public void add(Mount row) throws IOException {
              sort(row);
              if (bytesWithBinds() > stopAtBytes) {
                throw new IOException("too many rows");
              }
            }

            @Override
            public int skip(byte[] text, int start, int limit) {
              // Below another root, a row's path is not the one in its text.
              return root.isRoot() ? drop(screen.skip(text, start, limit), start) : start;
            }
          });
      boolean missedAnOverlay = sorter.takeMissedAnOverlay();
      if (bytes > room) {
        return true;
      }
      // A mount that was moved can be listed before its parent.
      if (mayMissRows
          || missedAnOverlay
          || (!kept.isEmpty() && parentsOfDropped.build().anyMatch(sorter::isInside))) {
        return false;
      }
      table =
          Optional.of(
              kept.isEmpty() ? EMPTY : new MountTable(new ArrayList<>(kept.values())).whole());
      return true;
    } catch (IOException changedOrCutOff) {
      kept.clear();
      bytes = 0;
      return false;
    }
  }

  private int drop(RowScreen.@Nullable Skipped row, int start) {
    if (row == null || sorter.keepsByIds(row.id(), row.parentId())) {
      return start;
    }
    hasRoot |= row.isAtRoot();
    mountIds.add(row.id());
    parentsOfDropped.add(row.parentId());
    return row.end();
  }

  private void sort(Mount row) {
    hasRoot |= row.point().isRoot();
    mountIds.add(row.id());
    if (row.bindsMountNamespace()
        && bindBytes < MAX_BIND_BYTES
        && namespaceBinds.putIfAbsent(row.source(), row) == null) {
      bindBytes += sizeOf(row);
    }
    if (!sorter.keeps(row)) {
      parentsOfDropped.add(row.parentId());
    } else if (bytes <= room && kept.put(row.id(), row) == null) {
      bytes += sizeOf(row);
    }
  }

  private static int sizeOf(Mount row) {
    return ROW_BYTES
        + row.point().length()
        + row.source().path().length()
        + 2 * (row.type().length() + row.origin().length())
        + row.options().length();
  }

  /** Empty if the rows did not fit, or never formed a tree. */
  public Optional<MountTable> table() {
    return table;
  }

  public long bytes() {
    return bytes;
  }

  public long bytesWithBinds() {
    return bytes + bindBytes;
  }

  /** Without a mount at its root, the reader sees only a part of its namespace. */
  public boolean hasRoot() {
    return hasRoot;
  }

  /** Of every row, kept or not. */
  public NumberSet mountIds() {
    return mountIds;
  }

  public List<Mount> namespaceBinds() {
    return List.copyOf(namespaceBinds.values());
  }

  public Set<String> used() {
    return sorter.used();
  }

  public Set<String> copied() {
    return sorter.copied();
  }
}
