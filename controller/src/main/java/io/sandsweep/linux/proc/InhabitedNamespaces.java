package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountInfo;
import io.sandsweep.linux.mount.TableExcerpt;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** Reads the table of each mount namespace that has a process, as soon as one is seen in it. */
final class InhabitedNamespaces implements ProcessSweep.Visitor<InhabitedNamespaces.Look> {

  /**
   * Of heap, for all that the sweep's threads read. Any more is read again, one table at a time.
   */
  private static final int EARLY_BYTES = 2 << 20;

  record Member(Proc thread, long namespace, HostPath root) {}

  /**
   * What one process shows.
   *
   * @param members one thread for each new namespace that it is in
   * @param excerpt of the first one's whole table, if that was quick to get
   * @param owners whose task it is; empty if it has exited
   */
  record Look(
      List<Member> members, Optional<TableExcerpt> excerpt, Optional<List<String>> owners) {}

  private final Namespaces namespaces;
  private final TaskSearch tasks;
  private final BiConsumer<List<Mount>, Proc> onNamespaceBinds;

  /** Those whose table one of the sweep's threads has taken on. */
  private final NumberSet tried = new NumberSet();

  private final AtomicLong earlyRoom = new AtomicLong(EARLY_BYTES);

  /** Mount ids are unique on the node, so the first row tells one view from another. */
  private final NumberSet partialViews = new NumberSet();

  private final NumberSet hiddenViews = new NumberSet();

  /** A process of each namespace that shows only a part, and that sandsweep may not join. */
  private final Map<Long, Proc> refused = new LinkedHashMap<>();

  private InhabitedNamespaces(
      Namespaces namespaces, TaskSearch tasks, BiConsumer<List<Mount>, Proc> onBinds) {
    this.tasks = tasks;
    this.namespaces = namespaces;
    this.onNamespaceBinds = onBinds;
  }

  static void addTo(
      Namespaces namespaces, TaskSearch tasks, BiConsumer<List<Mount>, Proc> onNamespaceBinds)
      throws IOException {
    var search = new InhabitedNamespaces(namespaces, tasks, onNamespaceBinds);
    ProcessSweep.run(Proc.LINKS, search::look, search);
    for (Proc process : search.refused.values()) {
      Holder unseen = keeper(process).get().unseen(HolderDetail.Unseen.PART_OF_TABLE);
      namespaces.addUnread(unseen);
      // Without this privilege sandsweep only reports, and no step depends on the answer.
      if (Capability.SYS_ADMIN.isHeld()) {
        namespaces.addPossibleUserOfAll(unseen);
      }
    }
  }

  private Look look(Proc process) throws SystemCallException {
    // First, so that the links show that it was still alive when it named its cgroups.
    Optional<List<String>> owners = tasks.ownersOf(process);
    var members = new HashMap<Long, Member>();
    for (Proc thread : process.withOwn(Proc.Resource.DIRECTORIES)) {
      long id = thread.mountNamespace();
      boolean isNew = id != 0 && !namespaces.wasRead(id) && !members.containsKey(id);
      if (isNew) {
        thread.readLink("root").ifPresent(root -> members.put(id, new Member(thread, id, root)));
      }
      if (thread.equals(process) && (id == 0 || (isNew && !members.containsKey(id)))) {
        owners = Optional.empty();
      }
    }
    List<Member> found = List.copyOf(members.values());
    return new Look(
        found, found.isEmpty() ? Optional.empty() : smallExcerptOf(found.get(0)), owners);
  }

  @Override
  public boolean showsItAlive(Look look) {
    return look.owners.isPresent();
  }

  /** Nearly every container's is empty, and this way they are read side by side. */
  private Optional<TableExcerpt> smallExcerptOf(Member member) throws SystemCallException {
    if (!member.root.isRoot() || !tried.add(member.namespace)) {
      return Optional.empty();
    }
    try {
      long room = Math.max(0, earlyRoom.get() / 4);
      Optional<TableExcerpt> excerpt =
          TableExcerpt.readIfSmall(member.thread::openMountTable, namespaces.filter(), room);
      excerpt.ifPresent(read -> earlyRoom.addAndGet(-read.bytesWithBinds()));
      return excerpt.filter(TableExcerpt::hasRoot);
    } catch (SystemCallException leftToTheVisitor) {
      return Optional.empty();
    }
  }

  @Override
  public boolean seen(Proc process, Look look) throws IOException {
    look.owners.ifPresent(owners -> tasks.add(process, owners));
    look.excerpt
        .filter(excerpt -> excerpt.bytes() <= namespaces.room())
        .filter(excerpt -> !namespaces.wasRead(look.members.get(0).namespace))
        .ifPresent(excerpt -> addWhole(look.members.get(0), excerpt));
    boolean complete = look.owners.isPresent();
    for (Member member : look.members) {
      complete &= namespaces.wasRead(member.namespace) || read(member);
    }
    return complete;
  }

  /** A table shows only what lies below its reader's root. */
  private boolean read(Member member) throws IOException {
    if (member.root.isRoot()) {
      Optional<TableExcerpt> shown = excerptOf(member.thread, HostPath.ROOT);
      if (shown.isEmpty()) {
        return false;
      }
      if (shown.get().hasRoot()) {
        addWhole(member, shown.get());
        return true;
      }
    }
    if (!refused.containsKey(member.namespace)) {
      List<HostPath> route = List.of(member.thread.directory().resolve("ns/mnt"));
      NamespaceVisit visit =
          NamespaceVisit.to(member.namespace, route, namespaces.filter(), namespaces.room());
      if (visit instanceof NamespaceVisit.Read whole) {
        addWhole(member, whole.excerpt());
        return true;
      }
      if (visit instanceof NamespaceVisit.Refused) {
        refused.put(member.namespace, member.thread);
      }
    }
    return addView(member.thread, member.root, false) && refused.containsKey(member.namespace);
  }

  private void addWhole(Member member, TableExcerpt excerpt) {
    refused.remove(member.namespace);
    namespaces.addWhole(member.namespace, excerpt, keeper(member.thread));
    onNamespaceBinds.accept(excerpt.namespaceBinds(), member.thread);
  }

  /** It hides which namespace it is in, and still shows its table. */
  @Override
  public boolean unseen(Proc process, boolean blocked) throws IOException {
    Optional<List<String>> owners = tasks.ownersOf(process);
    owners.ifPresent(found -> tasks.add(process, found));
    return addView(process, HostPath.ROOT, true) && owners.isPresent();
  }

  private boolean addView(Proc process, HostPath root, boolean isHidden) throws IOException {
    Optional<Mount> first;
    try (Fd table = process.openMountTable()) {
      first = MountInfo.firstRow(table);
    } catch (SystemCallException failure) {
      Proc.rethrowIfOurs(failure);
      return false;
    } catch (IOException malformed) {
      namespaces.addUnread(keeper(process).get().unseen(HolderDetail.Unseen.LINKS));
      return true;
    }
    if (first.isEmpty()
        || isTheHosts(first.get())
        || !(isHidden ? hiddenViews : partialViews).add(first.get().id())) {
      return true;
    }
    Optional<TableExcerpt> excerpt = excerptOf(process, root.isAbsolute() ? root : HostPath.ROOT);
    if (excerpt.isEmpty()) {
      (isHidden ? hiddenViews : partialViews).remove(first.get().id());
      return false;
    }
    namespaces.add(excerpt.get(), keeper(process), isHidden);
    return true;
  }

  /** Not by the id alone, which is reused. */
  private boolean isTheHosts(Mount row) {
    return namespaces
        .host()
        .table()
        .byId(row.id())
        .filter(own -> own.parentId() == row.parentId() && own.source().equals(row.source()))
        .isPresent();
  }

  /** Empty if the process has exited, or has let go of its namespace on the way out. */
  private Optional<TableExcerpt> excerptOf(Proc process, HostPath root) throws IOException {
    try {
      return Optional.of(
          TableExcerpt.read(process::openMountTable, root, namespaces.filter(), namespaces.room()));
    } catch (SystemCallException failure) {
      if (Proc.hasExited(failure) || failure.is(Errno.EINVAL)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  private static Supplier<Holder> keeper(Proc process) {
    return () -> Holder.of(process, HolderKind.MOUNT, HostPath.DOT);
  }
}
