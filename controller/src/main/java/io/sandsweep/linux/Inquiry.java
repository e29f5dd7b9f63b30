package io.sandsweep.linux;

import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Who holds one path, in any namespace.
 *
 * @param hidden the processes that the kernel would not show
 */
public record Inquiry(HostPath path, Kind kind, List<Holder> holders, List<Integer> hidden) {
  private static final int MAX_TASKS = 1000;
  private static final String IT = "it";

  public enum Kind {
    MOUNT,
    DIRECTORY,
    CGROUP
  }

  public static Inquiry into(HostPath named) throws IOException {
    HostPath path = Fd.realPath(named);
    MountTable table = MountTable.read();
    Mount containing =
        table
            .containing(path)
            .orElseThrow(() -> new IOException(path + " is on no mount of this namespace"));
    if (containing.point().equals(path)) {
      return intoMount(containing, Namespaces.read(table));
    }
    if (containing.type().equals("cgroup") || containing.type().equals("cgroup2")) {
      List<Holder> tasks =
          Cgroup.read(path).map(cgroup -> cgroup.tasks(MAX_TASKS)).orElse(List.of());
      return new Inquiry(path, Kind.CGROUP, tasks, List.of());
    }
    return intoDirectory(path, containing.locate(path), Namespaces.read(table));
  }

  /** Its own holders, those of its copies, and the mounts on any of them. */
  private static Inquiry intoMount(Mount mount, Namespaces namespaces) {
    Optional<Location> anchor = namespaces.host().table().anchorOf(mount);
    var copies = new HashSet<>(Set.of(mount.id()));
    var children = new LinkedHashMap<Optional<Location>, Holder>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      MountTable table = namespace.table();
      for (Mount copy : table.mounts()) {
        if (copy.source().equals(mount.source()) && table.anchorOf(copy).equals(anchor)) {
          copies.add(copy.id());
          table
              .childrenOf(copy)
              .forEach(
                  child ->
                      children.computeIfAbsent(
                          table.anchorOf(child), at -> Holder.of(child, namespace, namespaces)));
        }
      }
    }
    var found =
        HolderSearch.run(
            namespaces,
            HolderSearch.Depth.EVERYTHING,
            (held, file, how) -> copies.contains(held.id()) ? List.of(IT) : List.<String>of());
    return new Inquiry(
        mount.point(),
        Kind.MOUNT,
        Stream.concat(found.of(IT).stream(), children.values().stream()).toList(),
        found.hidden());
  }

  /** The holders of anything in it or mounted in it, the mounts in it, and the mounts of it. */
  private static Inquiry intoDirectory(HostPath path, Location directory, Namespaces namespaces) {
    var territory = new Territory(Map.of(directory, IT));
    var inside = new HashSet<Integer>();
    var mounts = new LinkedHashMap<Optional<Location>, Holder>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      MountTable table = namespace.table();
      territory.claims(table).keySet().forEach(mount -> inside.add(mount.id()));
      for (Mount mount : table.mounts()) {
        if (inside.contains(mount.id()) || mount.source().isWithin(directory)) {
          mounts.computeIfAbsent(
              table.anchorOf(mount), at -> Holder.of(mount, namespace, namespaces));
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
    return new Inquiry(
        path,
        Kind.DIRECTORY,
        Stream.concat(found.of(IT).stream().map(Holder::inFull), mounts.values().stream()).toList(),
        found.hidden());
  }
}
