package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Finds the mount namespaces that have no process and live on through a descriptor or a bind.
 * Nothing runs in one, so one that cannot be read, or lies past the limits here, blocks nothing.
 */
final class ProcesslessNamespaces
    implements ProcessSweep.Visitor<List<ProcesslessNamespaces.Lead>> {
  private static final int MAX_NESTING = 8;
  private static final int MAX_WAITING_BYTES = 2 << 20;
  private static final int LEAD_BYTES = 200;
  private static final int FAILURES_KEPT = 100;

  /** More than one, since a process may close its descriptor before it is followed. */
  private static final int PROCESSES_FOR_EACH = 3;

  /** {@code route} is the namespace files to enter in turn, each a path in the one before. */
  record Lead(long id, List<HostPath> route, Supplier<Holder> keeper) {
    int bytes() {
      return LEAD_BYTES + route.get(route.size() - 1).length();
    }
  }

  private final Namespaces namespaces;
  private final Deque<Lead> binds = new ArrayDeque<>();
  private final Map<Long, Integer> processesById = new ConcurrentHashMap<>();
  private final Map<Long, Lead> failed = new LinkedHashMap<>();
  private int waitingBytes;

  ProcesslessNamespaces(Namespaces namespaces) {
    this.namespaces = namespaces;
    noteBinds(
        namespaces.host().table().mounts(),
        List.of(),
        () -> Holder.ofKernel(HolderKind.NAMESPACE, HostPath.DOT));
  }

  /** {@code mounts} are in the namespace of this process. */
  void noteBinds(List<Mount> mounts, Proc process) {
    noteBinds(
        mounts,
        List.of(process.directory().resolve("ns/mnt")),
        () -> Holder.of(process, HolderKind.NAMESPACE, HostPath.DOT));
  }

  private void noteBinds(Collection<Mount> mounts, List<HostPath> route, Supplier<Holder> owner) {
    for (Mount mount : mounts) {
      long id = mount.bindsMountNamespace() ? NumberSet.inodeIn(mount.source().path(), "mnt") : 0;
      if (isNew(id)) {
        HostPath point = mount.point();
        var lead =
            new Lead(
                id,
                Stream.concat(route.stream(), Stream.of(point)).toList(),
                () -> owner.get().with(new HolderDetail.KeptBy(point, true)));
        if (route.size() < MAX_NESTING && waitingBytes < MAX_WAITING_BYTES) {
          binds.add(lead);
          waitingBytes += lead.bytes();
        } else {
          fail(lead);
        }
      }
    }
  }

  /** For when those that are bound have been read. */
  void addOpen() throws IOException {
    ProcessSweep.run(Proc.LINKS, this::descriptors, this);
  }

  void addUnreadable() {
    for (Lead lead : failed.values()) {
      Holder keeper = lead.keeper.get();
      Holder.ProcLink procLink = keeper.procLink();
      if (isNew(lead.id)
          && (procLink == null || Holder.ProcLink.releasedAmong(List.of(procLink)).isEmpty())) {
        namespaces.addUnread(keeper.at(HostPath.of("(unreadable)")));
      }
    }
  }

  private List<Lead> descriptors(Proc process) throws SystemCallException {
    var leads = new ArrayList<Lead>();
    var ids = new HashSet<Long>();
    for (Proc owner : process.withOwn(Proc.Resource.DESCRIPTORS)) {
      owner.forEachDescriptor(
          (number, target) -> {
            long id = NumberSet.inodeIn(target, "mnt");
            if (isNew(id)
                && ids.add(id)
                && processesById.merge(id, 1, Integer::sum) <= PROCESSES_FOR_EACH) {
              HostPath link = owner.directory().resolve("fd/" + number);
              Supplier<Holder> keeper =
                  () ->
                      Holder.byLink(owner, HolderKind.NAMESPACE, "fd/" + number, target)
                          .with(new HolderDetail.KeptBy(link, false));
              leads.add(new Lead(id, List.of(link), keeper));
            }
          });
    }
    return leads;
  }

  @Override
  public boolean seen(Proc process, List<Lead> leads) throws IOException {
    boolean complete = true;
    for (Lead lead : leads) {
      complete &= follow(lead);
      processesById.remove(lead.id);
      addBound();
    }
    return complete;
  }

  @Override
  public boolean unseen(Proc process, boolean blocked) {
    return true;
  }

  /** For when those that have a process have been read. */
  void addBound() throws IOException {
    for (Lead lead = binds.poll(); lead != null; lead = binds.poll()) {
      waitingBytes -= lead.bytes();
      follow(lead);
    }
  }

  private boolean follow(Lead lead) throws IOException {
    if (!isNew(lead.id)) {
      return true;
    }
    if (NamespaceVisit.to(lead.id, lead.route, namespaces.filter(), namespaces.room())
        instanceof NamespaceVisit.Read read) {
      namespaces.addWhole(lead.id, read.excerpt(), lead.keeper);
      noteBinds(read.excerpt().namespaceBinds(), lead.route, lead.keeper);
      return true;
    }
    fail(lead);
    return false;
  }

  private void fail(Lead lead) {
    if (failed.size() < FAILURES_KEPT) {
      failed.putIfAbsent(lead.id, lead);
    }
  }

  private boolean isNew(long id) {
    return id != 0 && !namespaces.wasRead(id);
  }
}
