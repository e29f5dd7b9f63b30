package io.sandsweep.linux.proc;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OwnershipIndex;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Who holds one path, in any namespace.
 *
 * @param hidden the processes that the kernel would not show
 * @param unread what keeps alive each namespace whose mounts could not be read
 */
public record HolderQuery(
    HostPath path, Kind kind, List<Holder> holders, List<Integer> hidden, List<Holder> unread) {
  private static final int MAX_TASKS = 1000;
  private static final String IT = "it";

  public enum Kind {
    MOUNT,
    DIRECTORY,
    CGROUP
  }

  /** What a mount and all its copies have in common. */
  private record Likeness(Location source, Optional<Location> anchor) {}

  public static HolderQuery into(HostPath named) throws IOException {
    MountTable table = MountTable.read();
    // A mount point is known from the table, and a dead one may refuse to be looked up.
    HostPath path = named.isAbsolute() && table.at(named).isPresent() ? named : Fd.realPath(named);
    Mount containing =
        table
            .containing(path)
            .orElseThrow(() -> new IOException(path + " is on no mount of this namespace"));
    if (containing.point().equals(path)) {
      return Namespaces.search(
          new MountFilter(table).inCopiesOf(IT, containing),
          namespaces -> {
            HolderSearch.Result<Mount> found = intoMounts(List.of(containing), namespaces);
            return new HolderQuery(
                path, Kind.MOUNT, found.of(containing), found.hidden(), namespaces.unread());
          });
    }
    if (containing.type().equals("cgroup") || containing.type().equals("cgroup2")) {
      return new HolderQuery(
          path, Kind.CGROUP, tasksIn(path, containing, table), List.of(), List.of());
    }
    return Namespaces.search(
        new MountFilter(table).inDirectory(IT, path),
        namespaces -> intoDirectory(path, containing.locate(path), namespaces));
  }

  /** On cgroup v1, only the freezer's cgroup of the same name knows whether they are frozen. */
  private static List<Holder> tasksIn(HostPath path, Mount hierarchy, MountTable table)
      throws IOException {
    var cgroups = new ArrayList<Cgroup>();
    Cgroup.read(path).ifPresent(cgroups::add);
    var own = new HashSet<Integer>();
    cgroups.stream().flatMap(Cgroup::leavesFirst).forEach(each -> own.addAll(each.processes()));
    Optional<Mount> freezer = table.at(hierarchy.point().parent().resolve("freezer"));
    if (freezer.isPresent() && freezer.get().type().equals("cgroup")) {
      Cgroup.read(freezer.get().point().resolve(path.relativeTo(hierarchy.point())))
          .ifPresent(cgroups::add);
    }
    return Tasks.in(cgroups, MAX_TASKS).stream().filter(task -> own.contains(task.pid())).toList();
  }

  /**
   * For each of the host's mounts: its holders and those of its copies, the mounts on any of them,
   * and the copies that would outlive it. Those that make it busy come first.
   */
  public static HolderSearch.Result<Mount> intoMounts(
      Collection<Mount> mounts, Namespaces namespaces) throws IOException {
    var originals = new HashMap<Likeness, List<Mount>>();
    for (Mount mount : mounts) {
      var likeness = new Likeness(mount.source(), namespaces.host().table().anchorOf(mount));
      originals.computeIfAbsent(likeness, key -> new ArrayList<>()).add(mount);
    }
    var copies = new MountPropagation(namespaces);
    var originalsById = new HashMap<Integer, List<Mount>>();
    var others = new HashMap<Mount, Map<Object, Holder>>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      MountTable table = namespace.table();
      for (Mount copy : table.mounts()) {
        var likeness = new Likeness(copy.source(), table.anchorOf(copy));
        for (Mount original : originals.getOrDefault(likeness, List.of())) {
          originalsById.computeIfAbsent(copy.id(), id -> new ArrayList<>()).add(original);
          Map<Object, Holder> found = others.computeIfAbsent(original, it -> new LinkedHashMap<>());
          for (Mount child : table.childrenOf(copy)) {
            found.computeIfAbsent(table.anchorOf(child), at -> Holder.of(child, namespace));
          }
          if (copies.isPrivate(copy, table, original)) {
            found.putIfAbsent(table, Holder.ofCopy(copy, namespace));
          }
        }
      }
    }
    HolderSearch.Result<Mount> found =
        HolderSearch.run(
            namespaces,
            HolderSearch.Depth.EVERYTHING,
            HolderSearch.Targets.byMount(held -> originalsById.getOrDefault(held.id(), List.of())));
    var holders = new HashMap<Mount, List<Holder>>();
    for (Mount mount : mounts) {
      holders.put(
          mount,
          Stream.concat(
                  found.of(mount).stream(), others.getOrDefault(mount, Map.of()).values().stream())
              .sorted(Comparator.comparing(holder -> !holder.how().makesBusy()))
              .toList());
    }
    return new HolderSearch.Result<>(holders, found.hidden(), found.blocked());
  }

  /** The holders of anything in it or mounted in it, the mounts in it, and the mounts of it. */
  private static HolderQuery intoDirectory(HostPath path, Location directory, Namespaces namespaces)
      throws IOException {
    var ownership = new OwnershipIndex(Map.of(directory, IT));
    var inside = new HashSet<Integer>();
    var mounts = new LinkedHashMap<Location, Holder>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      MountTable table = namespace.table();
      boolean isHost = table == namespaces.host().table();
      ownership.claims(table).keySet().forEach(mount -> inside.add(mount.id()));
      for (Mount mount : table.mounts()) {
        if (inside.contains(mount.id()) || mount.source().isWithin(directory)) {
          // The host comes first, so a mount in it that is new here is a copy that was left.
          mounts.computeIfAbsent(
              // A parent that is of no interest has not been kept.
              table.anchorOf(mount).orElse(new Location("mount " + mount.id(), mount.point())),
              at ->
                  !isHost && inside.contains(mount.id())
                      ? Holder.ofCopy(mount, namespace)
                      : Holder.of(mount, namespace));
        }
      }
    }
    var found =
        HolderSearch.run(
            namespaces,
            HolderSearch.Depth.EVERYTHING,
            (held, file, how) ->
                inside.contains(held.id()) || file.isWithin(directory)
                    ? List.of(IT)
                    : List.<String>of());
    return new HolderQuery(
        path,
        Kind.DIRECTORY,
        Stream.concat(found.of(IT).stream().map(Holder::inFull), mounts.values().stream()).toList(),
        found.hidden(),
        namespaces.unread());
  }
}
