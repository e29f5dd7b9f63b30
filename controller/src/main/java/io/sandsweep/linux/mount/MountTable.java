package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The mounts of one namespace, as the tree that they form. Immutable, and does no I/O once read.
 */
public final class MountTable {
  public static final HostPath OWN = HostPath.of("/proc/thread-self/mountinfo");
  private static final int MAX_READS = 4;
  static final boolean READS_MISS_ROWS = readsMissRows(System.getProperty("os.version"));

  private record Seat(int parentId, HostPath point) {
    // Written out, as {@link Location}'s are.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Seat that && parentId == that.parentId && point.equals(that.point);
    }

    @Override
    public int hashCode() {
      return 31 * parentId + point.hashCode();
    }
  }

  private final Map<Integer, Mount> byId = new LinkedHashMap<>();
  private final Map<Integer, List<Mount>> children = new HashMap<>();
  private final Map<Seat, Mount> bySeat = new HashMap<>();
  private final List<Mount> tops = new ArrayList<>();
  private final Map<HostPath, Mount> topsByPoint = new HashMap<>();

  public MountTable(List<Mount> mounts) {
    // A table that changes while it is read can repeat an id; the later row is the newer.
    mounts.forEach(mount -> byId.put(mount.id(), mount));
    for (Mount mount : byId.values()) {
      if (parentOf(mount).isPresent()) {
        children.computeIfAbsent(mount.parentId(), id -> new ArrayList<>(1)).add(mount);
        bySeat.put(new Seat(mount.parentId(), mount.point()), mount);
      } else {
        tops.add(mount);
        topsByPoint.put(mount.point(), mount);
      }
    }
    children.values().forEach(siblings -> siblings.sort(Comparator.comparing(Mount::point)));
  }

  /** The calling thread's table. Never empty: a bad read is an error, not "no mounts". */
  public static MountTable read() throws IOException {
    return read(() -> rowsIn(OWN, row -> row), READS_MISS_ROWS ? MAX_READS : 1);
  }

  /** As {@link #read()}, sharing every row that is as it was. This table, if all are. */
  public MountTable reread() throws IOException {
    MountTable next = read(() -> rowsIn(OWN, this::sameAs), READS_MISS_ROWS ? MAX_READS : 1);
    return next.byId.equals(byId) ? this : next;
  }

  private Mount sameAs(Mount row) {
    return byId(row.id()).filter(row::equals).orElse(row);
  }

  public static List<Mount> rowsIn(HostPath file, UnaryOperator<Mount> reuse) throws IOException {
    try (Fd table = Fd.open(file)) {
      return MountInfo.read(table, reuse);
    }
  }

  /** For a caller that reads again and again, and mostly finds the table as it was. */
  public static final class Rereader {
    /** Comparing the text is much faster than parsing it, and a small one is cheap to keep. */
    private static final int MAX_BYTES_KEPT = 4 << 20;

    private static final int PAGE = 4096;

    /** {@code text} is in the pieces in which the kernel gave it. */
    private record Last(List<byte[]> text, MountTable table) {}

    private volatile @Nullable Last last;

    /** The same object as last time, if nothing has changed. Otherwise it shares the equal rows. */
    public MountTable read() throws IOException {
      Last before = last;
      List<byte[]> text =
          READS_MISS_ROWS ? List.of() : textIfSmall(before == null ? List.of() : before.text);
      MountTable table;
      if (text.isEmpty()) {
        table = before == null ? MountTable.read() : before.table.reread();
      } else if (before != null && before.text.equals(text)) {
        table = before.table;
      } else {
        UnaryOperator<Mount> reuse = row -> before == null ? row : before.table.sameAs(row);
        table = MountTable.read(() -> MountInfo.parse(text, reuse), 1);
      }
      last = new Last(text, table);
      return table;
    }

    /** A piece that is as it was is the same array. None for a large table. */
    private static List<byte[]> textIfSmall(List<byte[]> before) throws SystemCallException {
      var text = new ArrayList<byte[]>();
      byte[] buffer = new byte[PAGE];
      try (Fd file = Fd.open(OWN)) {
        for (int length, bytes = 0; (length = file.read(buffer)) > 0; bytes += length) {
          if (bytes > MAX_BYTES_KEPT) {
            return List.of();
          }
          byte[] old = text.size() < before.size() ? before.get(text.size()) : buffer;
          boolean same = old != buffer && Arrays.equals(old, 0, old.length, buffer, 0, length);
          text.add(same ? old : Arrays.copyOf(buffer, length));
        }
      }
      return text;
    }
  }

  /**
   * Reads until two reads agree. A table that never rests gives every row of any read: a mount that
   * has gone meanwhile costs a failed call, but one that is missed is a guard that is missed.
   */
  public static MountTable read(IoTask<List<Mount>> source, int maxReads) throws IOException {
    List<Mount> last = source.run();
    var rows = new LinkedHashMap<Integer, Mount>();
    last.forEach(row -> rows.put(row.id(), row));
    for (int reads = 1; reads < maxReads; reads++) {
      List<Mount> next = source.run();
      boolean agree = next.equals(last);
      if (agree) {
        rows.clear();
      }
      next.forEach(row -> rows.put(row.id(), row));
      if (agree) {
        break;
      }
      last = next;
    }
    var table = new MountTable(List.copyOf(rows.values()));
    if (table.containing(HostPath.ROOT).isEmpty()) {
      throw new IOException("the mount table has no root mount");
    }
    return table.whole();
  }

  /**
   * Rows from different moments, with ids reused between them, can be each other's parents. No walk
   * from the root would find them, and a guard would miss them.
   */
  public MountTable whole() throws IOException {
    if (parentsFirst().size() != byId.size()) {
      throw new IOException("a mount table changed while it was read");
    }
    return this;
  }

  /** Before Linux 5.8 a read resumes by row number, and so skips a row for each one that goes. */
  public static boolean readsMissRows(String kernelRelease) {
    return kernelRelease.matches("([34]\\.|5\\.[0-7](\\D|$)).*");
  }

  /** {@code fs.mount-max}, the most mounts that a namespace may have; 0 before Linux 4.9. */
  public static int limit() {
    return Fd.linesIn(HostPath.of("/proc/sys/fs/mount-max")).stream()
        .mapToInt(Integer::parseInt)
        .sum();
  }

  /** Where a kernel filesystem such as fusectl is mounted whole, if it is. */
  Optional<Mount> firstOfType(String type) {
    return byId.values().stream()
        .filter(mount -> mount.type().equals(type) && mount.source().path().isRoot())
        .findFirst();
  }

  /** The length of its paths and options. */
  public long textBytes() {
    return byId.values().stream()
        .mapToLong(it -> it.point().length() + it.source().path().length() + it.options().length())
        .sum();
  }

  public Collection<Mount> mounts() {
    return Collections.unmodifiableCollection(byId.values());
  }

  public Optional<Mount> byId(int id) {
    return Optional.ofNullable(byId.get(id));
  }

  /** Empty for a mount whose parent is out of sight, or is a newer mount with a reused id. */
  public Optional<Mount> parentOf(Mount mount) {
    return byId(mount.parentId())
        .filter(parent -> parent.id() != mount.id() && mount.point().isWithin(parent.point()));
  }

  /** Sorted by path, which puts a mount before any sibling that it covers. */
  public List<Mount> childrenOf(Mount mount) {
    return children.getOrDefault(mount.id(), List.of());
  }

  /** The file that a mount sits on. Its propagated copies all sit on the same one. */
  public Optional<Location> anchorOf(Mount mount) {
    return parentOf(mount).map(parent -> parent.locate(mount.point()));
  }

  /** The mount in which a lookup of this absolute, symlink-free path would end. */
  public Optional<Mount> containing(HostPath path) {
    if (!path.isAbsolute()) {
      return Optional.empty();
    }
    HostPath walked = HostPath.ROOT;
    Mount reached = topsByPoint.get(walked);
    for (HostPath name : path.names()) {
      if (!name.equals(HostPath.DOT)) {
        walked = walked.resolve(name);
        reached = topsByPoint.getOrDefault(walked, reached);
        reached = reached == null ? null : topOfStack(reached, walked);
      }
    }
    return Optional.ofNullable(reached);
  }

  private Mount topOfStack(Mount parent, HostPath point) {
    Mount top = parent;
    for (Mount above; (above = bySeat.get(new Seat(top.id(), point))) != null; ) {
      top = above;
    }
    return top;
  }

  /** Whether another mount is stacked on this one, at the same path. */
  public boolean isCovered(Mount mount) {
    return bySeat.containsKey(new Seat(mount.id(), mount.point()));
  }

  /** The visible mount at exactly this path. */
  public Optional<Mount> at(HostPath path) {
    return containing(path).filter(mount -> mount.point().equals(path));
  }

  /** The file that a path names, beneath whatever is mounted on the path itself. */
  public Optional<Location> locate(HostPath path) {
    return containing(path.parent()).map(mount -> mount.locate(path));
  }

  /** Every mount, each after its parent. */
  public List<Mount> parentsFirst() {
    var ordered = new ArrayList<>(tops);
    for (int i = 0; i < ordered.size(); i++) {
      ordered.addAll(childrenOf(ordered.get(i)));
    }
    return ordered;
  }

  /** A mount and its descendants, in an order in which each can be reached and unmounted. */
  public List<Mount> unmountOrder(Mount top) {
    var ordered = new ArrayList<Mount>();
    var pending = new ArrayDeque<>(List.of(top));
    while (!pending.isEmpty()) {
      Mount mount = pending.pop();
      ordered.add(mount);
      childrenOf(mount).forEach(pending::push);
    }
    Collections.reverse(ordered);
    return ordered;
  }
}
