package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.TableExcerpt;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The host's mount table, and the rows of every other namespace that bear on an {@link
 * MountFilter}. It does not change once it has been read.
 */
public final class Namespaces {
  private static final int UNREAD_NAMED = 20;

  /** About what a namespace takes apart from its rows. */
  private static final int NAMESPACE_BYTES = 1000;

  /**
   * One mount namespace.
   *
   * @param keeper a process in it, or the descriptor or bind that keeps it alive; null for the host
   * @param isHidden whether the kernel does not show what that process holds
   */
  public record Namespace(MountTable table, @Nullable Holder keeper, boolean isHidden) {}

  /** Which are read. A namespace lives while it has a process, a bind or a descriptor. */
  public enum Extent {
    HOST,
    INHABITED,
    INHABITED_OR_BOUND,
    ALL
  }

  private final MountFilter filter;
  private final List<Namespace> all = new ArrayList<>();
  private final Map<Long, MountTable> tablesById = new HashMap<>();

  /** The namespaces that have been read whole, and those of them whose rows were kept. */
  private final NumberSet read = new NumberSet();

  private final NumberSet known = new NumberSet();

  private final NumberSet mountIds = new NumberSet();
  private final List<Holder> unread = new ArrayList<>();
  private final Map<String, Holder> possibleUsers = new HashMap<>();
  private final Map<String, Holder> possibleCopies = new HashMap<>();
  private @Nullable Holder possibleUserOfAll;
  private volatile boolean missesOne;
  private long room = Limit.OTHER_TABLES_BYTES.value();

  private Namespaces(MountFilter filter) throws SystemCallException {
    this.filter = filter;
    long own = NumberSet.inodeIn(Fd.readLink(HostPath.of("/proc/thread-self/ns/mnt")), "mnt");
    all.add(new Namespace(filter.host(), null, false));
    tablesById.put(own, filter.host());
    read.add(own);
    known.add(own);
  }

  /** Something that reads every descriptor on the node, as a {@link HolderSearch} can. */
  public interface Search<T> {
    T in(Namespaces namespaces) throws IOException;
  }

  /** Every namespace, for which it reads every descriptor on the node. */
  public static Namespaces read(MountFilter filter) throws IOException {
    return read(filter, TaskSearch.NONE, Extent.ALL);
  }

  /** Cheaper: only the namespaces that have a process. */
  public static Namespaces readInhabited(MountFilter filter) throws IOException {
    return read(filter, TaskSearch.NONE, Extent.INHABITED);
  }

  public static Namespaces read(MountFilter filter, TaskSearch tasks, Extent extent)
      throws IOException {
    var namespaces = new Namespaces(filter);
    if (extent == Extent.HOST) {
      return namespaces;
    }
    if (extent == Extent.INHABITED) {
      InhabitedNamespaces.addTo(namespaces, tasks, (binds, process) -> {});
      return namespaces;
    }
    var kept = new ProcesslessNamespaces(namespaces);
    InhabitedNamespaces.addTo(namespaces, tasks, kept::noteBinds);
    kept.addBound();
    if (extent == Extent.ALL) {
      kept.addOpen();
    }
    kept.addUnreadable();
    return namespaces;
  }

  /**
   * As a search in {@link #read}, with the descriptors read once instead of twice. It is made again
   * in the rare case that one of them keeps a namespace alive.
   */
  public static <T> T search(MountFilter filter, Search<T> search) throws IOException {
    Optional<T> found = searchIfNoneIsMissing(filter, search);
    return found.isPresent() ? found.get() : search.in(read(filter));
  }

  private static <T> Optional<T> searchIfNoneIsMissing(MountFilter filter, Search<T> search)
      throws IOException {
    Namespaces most = read(filter, TaskSearch.NONE, Extent.INHABITED_OR_BOUND);
    return Optional.of(search.in(most)).filter(found -> !most.missesOne);
  }

  /** {@code target} is what the link of somebody's descriptor reads. On any thread. */
  void noteDescriptor(HostPath target) {
    long id = NumberSet.inodeIn(target, "mnt");
    if (id != 0 && !wasRead(id)) {
      missesOne = true;
    }
  }

  public MountFilter filter() {
    return filter;
  }

  /** The host's first. One with no row of interest is left out. */
  public List<Namespace> all() {
    return Collections.unmodifiableList(all);
  }

  public Namespace host() {
    return all.get(0);
  }

  public List<Namespace> others() {
    return all().subList(1, all.size());
  }

  /** What keeps alive some of the namespaces that could not be read, or not whole. */
  public List<Holder> unread() {
    return Collections.unmodifiableList(unread);
  }

  /** Of those, one that may mount this owner's files, or receive its unmounts. */
  public Optional<Holder> possibleUserOf(String owner) {
    return Optional.ofNullable(possibleUsers.getOrDefault(owner, possibleUserOfAll));
  }

  /** Of those, one that has a mount in this owner's directory. */
  public Optional<Holder> possibleCopyOf(String owner) {
    return Optional.ofNullable(possibleCopies.get(owner));
  }

  Optional<MountTable> tableOf(long id) {
    return Optional.ofNullable(tablesById.get(id));
  }

  /** Whether a mount that its table here lacks is of no interest. */
  boolean isKnown(long id) {
    return known.contains(id);
  }

  /** Whether any table that was read has this mount, of interest or not. */
  boolean listsMount(int id) {
    return filter.host().byId(id).isPresent() || mountIds.contains(id);
  }

  boolean wasRead(long id) {
    return read.contains(id);
  }

  /** For the next table. Half of what is left, so that no namespace takes it all. */
  long room() {
    return room / 2;
  }

  void addWhole(long id, TableExcerpt excerpt, Supplier<Holder> keeper) {
    read.add(id);
    tablesById.remove(id);
    if (add(excerpt, keeper, false)) {
      known.add(id);
      excerpt.table().filter(it -> !it.mounts().isEmpty()).ifPresent(it -> tablesById.put(id, it));
    }
  }

  /** What one process sees of a namespace. False if its rows were not kept. */
  boolean add(TableExcerpt excerpt, Supplier<Holder> keeper, boolean isHidden) {
    mountIds.addAll(excerpt.mountIds());
    MountTable table = excerpt.table().orElse(null);
    if (table == null) {
      Holder holder = keeper.get();
      Holder unseen = holder.unseen(HolderDetail.Unseen.TABLE_TOO_LARGE);
      addUnread(unseen);
      if (holder.how() != HolderKind.NAMESPACE) {
        excerpt.used().forEach(owner -> possibleUsers.putIfAbsent(owner, unseen));
        excerpt.copied().forEach(owner -> possibleCopies.putIfAbsent(owner, unseen));
      }
    } else if (!table.mounts().isEmpty()) {
      Holder holder = keeper.get();
      all.add(new Namespace(table, holder, isHidden));
      int cgroupBytes = holder.cgroups().stream().mapToInt(HostPath::length).sum();
      room = Math.max(0, room - excerpt.bytes() - NAMESPACE_BYTES - cgroupBytes);
    }
    return table != null;
  }

  void addUnread(Holder keeper) {
    if (unread.size() < UNREAD_NAMED) {
      unread.add(keeper);
    }
  }

  void addPossibleUserOfAll(Holder process) {
    possibleUserOfAll = process;
  }
}
