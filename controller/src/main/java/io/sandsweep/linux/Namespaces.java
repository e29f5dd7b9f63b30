package io.sandsweep.linux;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The processes on the node and the table of each mount namespace, at one moment.
 *
 * @param all the host's namespace first
 * @param hidden the processes whose links the kernel refuses to show, or blocks on
 * @param unread what keeps alive each namespace whose table could not be read
 */
public record Namespaces(List<Namespace> all, List<Integer> hidden, List<Holder> unread) {

  /**
   * One mount namespace.
   *
   * @param processes from the lowest pid up; a thread that came here alone counts as one
   * @param keeper the descriptor or bind that keeps it alive, if it has no process
   */
  public record Namespace(MountTable table, List<Proc> processes, @Nullable Holder keeper) {
    public Namespace(MountTable table, List<Proc> processes) {
      this(table, processes, null);
    }
  }

  private record Member(Proc process, HostPath namespace, HostPath root, boolean hidden) {
    /** One that hides its namespace still shows its table, so it counts as having its own. */
    static Member hidden(Proc process) {
      return new Member(process, process.directory(), HostPath.ROOT, true);
    }
  }

  public Namespaces(List<Namespace> all) {
    this(all, List.of(), List.of());
  }

  public Namespace host() {
    return all.get(0);
  }

  public List<Namespace> others() {
    return all.subList(1, all.size());
  }

  List<Proc> shown() {
    Set<Integer> unseen = Set.copyOf(hidden);
    return all.stream()
        .flatMap(namespace -> namespace.processes.stream())
        .filter(process -> !unseen.contains(process.pid()))
        .toList();
  }

  /** Every namespace, for which it reads every descriptor. {@code host} is the caller's table. */
  public static Namespaces read(MountTable host) throws IOException {
    Map<HostPath, List<Member>> members = members();
    var tally = new MountTally();
    return KeptNamespaces.addTo(of(members, host, tally), members.keySet(), tally);
  }

  /** Cheaper: only the namespaces that have a process. */
  public static Namespaces readInhabited(MountTable host) throws IOException {
    return of(members(), host, new MountTally());
  }

  private static Namespaces of(
      Map<HostPath, List<Member>> members, MountTable host, MountTally tally) throws IOException {
    var all = new ArrayList<Namespace>();
    var hidden = new ArrayList<Integer>();
    for (List<Member> each : members.values()) {
      each.stream().filter(Member::hidden).forEach(member -> hidden.add(member.process.pid()));
      List<Proc> processes = each.stream().map(Member::process).toList();
      Optional<MountTable> table = all.isEmpty() ? Optional.of(host) : tableOf(each);
      if (table.isPresent()) {
        all.add(new Namespace(tally.add(table.get()), processes));
      }
    }
    return new Namespaces(List.copyOf(all), List.copyOf(hidden), List.of());
  }

  /** By namespace, the caller's first. */
  private static Map<HostPath, List<Member>> members() throws IOException {
    var members = new LinkedHashMap<HostPath, List<Member>>();
    members.put(Fd.readLink(HostPath.of("/proc/thread-self/ns/mnt")), new ArrayList<>());
    List<Proc> processes = Proc.all();
    Map<Proc, Collection<Member>> seen =
        Errands.each(processes, Proc::errand, Namespaces::placesOf);
    for (Proc process : processes) {
      for (Member member : seen.getOrDefault(process, List.of(Member.hidden(process)))) {
        members.computeIfAbsent(member.namespace, id -> new ArrayList<>()).add(member);
      }
    }
    return members;
  }

  /** One thread for each namespace that the process is in. */
  private static Collection<Member> placesOf(Proc process) {
    Proc alive = process.livingThread().orElse(null);
    if (alive == null) {
      return List.of();
    }
    if (alive.isHidden()) {
      return List.of(Member.hidden(alive));
    }
    var places = new LinkedHashMap<HostPath, Member>();
    for (Proc thread : alive.withOwn(Proc.Resource.DIRECTORIES)) {
      HostPath root = thread.link("root").filter(HostPath::isAbsolute).orElse(HostPath.ROOT);
      thread
          .link("ns/mnt")
          .ifPresent(id -> places.putIfAbsent(id, new Member(thread, id, root, false)));
    }
    return places.values();
  }

  /** A table shows only what lies below its reader's root, so ask whoever sees the most. */
  private static Optional<MountTable> tableOf(List<Member> members) throws IOException {
    var chrooted = new TreeMap<HostPath, Proc>();
    for (Member member : members) {
      if (!member.root.isRoot()) {
        chrooted.putIfAbsent(member.root, member.process);
        continue;
      }
      Optional<List<Mount>> mounts = mountsOf(member.process, member.root);
      if (mounts.isPresent()) {
        return mounts.map(MountTable::new);
      }
    }
    var glimpses = new ArrayList<Mount>();
    for (var process : chrooted.entrySet()) {
      mountsOf(process.getValue(), process.getKey()).ifPresent(glimpses::addAll);
      Limit.MOUNTS.check(glimpses.size());
    }
    return chrooted.isEmpty() ? Optional.empty() : Optional.of(new MountTable(glimpses));
  }

  private static Optional<List<Mount>> mountsOf(Proc process, HostPath root) throws IOException {
    try {
      byte[] table = Fd.readFile(process.directory().resolve("mountinfo"), MountTable.MAX_BYTES);
      return Optional.of(MountInfo.parse(table, root));
    } catch (SystemCallException failure) {
      // EINVAL: it has already let go of its namespace, on the way out.
      if (failure.is(Errno.ENOENT, Errno.ESRCH, Errno.EINVAL)) {
        return Optional.empty();
      }
      throw failure;
    }
  }
}
