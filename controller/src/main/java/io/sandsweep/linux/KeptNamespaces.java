package io.sandsweep.linux;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Finds the mount namespaces that have no process and live on through a descriptor or a bind. No
 * file in procfs shows their tables, so a thread goes in, reads, and ends there.
 */
final class KeptNamespaces {

  /** {@code route} is the namespace files to enter in turn, each a path in the one before. */
  private record Lead(HostPath id, List<HostPath> route, Holder keeper) {}

  private final Set<HostPath> known = ConcurrentHashMap.newKeySet();
  private final Deque<Lead> leads = new ArrayDeque<>();
  private final List<Namespaces.Namespace> found = new ArrayList<>();
  private final List<Holder> unread = new ArrayList<>();
  private final MountTally tally;

  private KeptNamespaces(Collection<HostPath> known, MountTally tally) {
    this.tally = tally;
    this.known.addAll(known);
  }

  /** {@code inhabited}, and those that it keeps alive. {@code ids} are the former's. */
  static Namespaces addTo(Namespaces inhabited, Collection<HostPath> ids, MountTally tally)
      throws IOException {
    var search = new KeptNamespaces(ids, tally);
    for (Namespaces.Namespace namespace : inhabited.all()) {
      if (namespace.table() == inhabited.host().table()) {
        search.binds(
            namespace.table(), List.of(), Holder.ofKernel(Holder.How.NAMESPACE, HostPath.DOT));
      } else if (namespace.table().mounts().stream().anyMatch(search::isNewBind)) {
        Proc member = namespace.processes().get(0);
        search.binds(
            namespace.table(),
            List.of(member.directory().resolve("ns/mnt")),
            Holder.of(member, Holder.How.NAMESPACE, HostPath.DOT));
      }
    }
    Errands.each(inhabited.shown(), Proc::errand, search::descriptors)
        .values()
        .forEach(search.leads::addAll);
    search.follow();
    return new Namespaces(
        Stream.concat(inhabited.all().stream(), search.found.stream()).toList(),
        inhabited.hidden(),
        List.copyOf(search.unread));
  }

  private void binds(MountTable table, List<HostPath> route, Holder owner) {
    for (Mount mount : table.mounts()) {
      if (isNewBind(mount)) {
        leads.add(
            new Lead(
                mount.source().path(),
                Stream.concat(route.stream(), Stream.of(mount.point())).toList(),
                owner.with(new Holder.KeptBy(mount.point(), true))));
      }
    }
  }

  private List<Lead> descriptors(Proc process) {
    var held = new ArrayList<Lead>();
    for (Proc owner : process.withOwn(Proc.Resource.DESCRIPTORS)) {
      owner.forEachDescriptor(
          (number, target) -> {
            if (isNew(target)) {
              HostPath link = owner.directory().resolve("fd/" + number);
              Holder keeper =
                  Holder.byLink(owner, Holder.How.NAMESPACE, "fd/" + number, target)
                      .with(new Holder.KeptBy(link, false));
              held.add(new Lead(target, List.of(link), keeper));
            }
          });
    }
    return held;
  }

  private boolean isNewBind(Mount mount) {
    return mount.type().equals("nsfs") && isNew(mount.source().path());
  }

  private boolean isNew(HostPath id) {
    return !id.isAbsolute() && id.toString().startsWith("mnt:[") && !known.contains(id);
  }

  private void follow() throws IOException {
    var failed = new ArrayList<Lead>();
    for (Lead lead = leads.poll(); lead != null; lead = leads.poll()) {
      if (isNew(lead.id)) {
        Optional<MountTable> table = tableOf(lead);
        if (table.isPresent()) {
          known.add(lead.id);
          found.add(new Namespaces.Namespace(tally.add(table.get()), List.of(), lead.keeper));
          binds(table.get(), lead.route, lead.keeper);
        } else {
          failed.add(lead);
        }
      }
    }
    for (Lead lead : failed) {
      Holder.Grip grip = lead.keeper.grip();
      boolean lasts = grip == null || Holder.Grip.releasedAmong(List.of(grip)).isEmpty();
      if (lasts && known.add(lead.id)) {
        unread.add(lead.keeper.at(HostPath.of("(unreadable)")));
      }
    }
  }

  private static Optional<MountTable> tableOf(Lead lead) throws IOException {
    Optional<byte[]> table =
        Errands.one(lead.id + " by " + lead.route, key -> visit(lead)).flatMap(read -> read);
    return table.isEmpty()
        ? Optional.empty()
        : Optional.of(new MountTable(MountInfo.parse(table.get())));
  }

  /** Leaves the calling thread in that namespace, whose /proc is not to be relied on. */
  private static Optional<byte[]> visit(Lead lead) {
    try (Fd self = Fd.open(HostPath.of("/proc/thread-self"), Sys.O_PATH)) {
      Sys.check(Libc.INSTANCE.unshare(Sys.CLONE_FS), "prepare to join", lead.id);
      for (HostPath step : lead.route) {
        // Only a handle at first: the path may lead to a device or a FIFO by now.
        try (Fd handle = Fd.open(step, Sys.O_PATH)) {
          if (handle.filesystem().magic() != Filesystem.NAMESPACE) {
            return Optional.empty();
          }
          try (Fd namespace = openIn(self, "fd/" + handle.number())) {
            Sys.check(Libc.INSTANCE.setns(namespace.number(), Sys.CLONE_NEWNS), "join", step);
          }
        }
      }
      if (!Fd.readLink(self.number(), HostPath.of("ns/mnt")).equals(lead.id)) {
        return Optional.empty();
      }
      try (Fd table = openIn(self, "mountinfo")) {
        return Optional.of(table.readAll(MountTable.MAX_BYTES));
      }
    } catch (SystemCallException goneOrRefused) {
      return Optional.empty();
    }
  }

  private static Fd openIn(Fd directory, String name) throws SystemCallException {
    HostPath path = HostPath.of(name);
    int number = Libc.INSTANCE.openat(directory.number(), path.cString(), Sys.O_CLOEXEC, 0);
    Sys.check(number, "open", path);
    return new Fd(number, path);
  }
}
