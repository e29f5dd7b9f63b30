package io.sandsweep.reconcile.plan;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How to unmount a sandbox without unmounting anything else. Pure.
 *
 * <p>An unmount also removes whatever sits on the same file under any peer or slave of the mount's
 * <em>parent</em>. If that parent is outside the sandbox, the file is in the sandbox's directory,
 * and those copies are other views of it, which should go. If the parent is a bind inside the
 * sandbox, its peers include its origin, so it must become a slave first. That is done only where
 * needed, since it also strands the copies in other namespaces.
 *
 * @param refusals mounts that cannot go without taking another along, with that other
 * @param takesAlong the other sandboxes that lose a mount by these steps. The steps may be taken
 *     only while those may be unmounted too.
 */
public record UnmountOrder(
    List<Step> steps, Map<Mount, HostPath> refusals, Set<String> takesAlong) {

  private static final UnmountOrder NONE = new UnmountOrder(List.of(), Map.of(), Set.of());

  /** Every mount on the node that can receive an unmount, by the file that it sits on. */
  public static final class Receivers {
    private record Receiver(HostPath point, Mount parent, List<String> owners) {}

    private final Map<Location, List<Receiver>> byAnchor = new HashMap<>();

    public void add(MountTable table, Map<Mount, List<String>> claims) {
      for (Mount mount : table.mounts()) {
        table
            .parentOf(mount)
            .filter(parent -> parent.peerGroup() != 0 || parent.master() != 0)
            .ifPresent(
                parent ->
                    byAnchor
                        .computeIfAbsent(parent.locate(mount.point()), anchor -> new ArrayList<>(1))
                        .add(
                            new Receiver(
                                mount.point(), parent, claims.getOrDefault(mount, List.of()))));
      }
    }

    /** Any slave counts: the chain of its masters may pass through a namespace out of sight. */
    private List<Receiver> outside(String id, Location anchor, int peerGroup) {
      return byAnchor.getOrDefault(anchor, List.of()).stream()
          .filter(copy -> !copy.owners.contains(id))
          .filter(copy -> copy.parent.peerGroup() == peerGroup || copy.parent.master() != 0)
          .toList();
    }
  }

  /**
   * What an unmount would take along outside its sandbox.
   *
   * @param any one such mount
   * @param unrelated one that is not a companion's
   */
  private record Victims(Optional<HostPath> any, Optional<HostPath> unrelated, Set<String> owners) {
    static final Victims NONE = new Victims(Optional.empty(), Optional.empty(), Set.of());

    static Victims among(List<Receivers.Receiver> copies, Set<String> companions) {
      return new Victims(
          copies.stream().map(Receivers.Receiver::point).findFirst(),
          copies.stream()
              .filter(copy -> copy.owners.isEmpty() || !companions.containsAll(copy.owners))
              .map(Receivers.Receiver::point)
              .findFirst(),
          copies.stream().flatMap(copy -> copy.owners.stream()).collect(Collectors.toSet()));
    }
  }

  private record Exposure(Location anchor, int peerGroup) {}

  /**
   * {@code mounts} are the sandbox's in {@code table}, parents first. Where there is no other way,
   * an unmount may take along the mounts of {@code companions}.
   */
  public static UnmountOrder of(
      String id,
      List<Mount> mounts,
      MountTable table,
      Supplier<Receivers> receivers,
      Set<String> companions) {
    if (mounts.isEmpty()) {
      return NONE;
    }
    Set<Mount> own = new HashSet<>(mounts);
    // The nearest mount above each that its path does not cover, where that is the sandbox's too.
    var reachable = new HashMap<Mount, Mount>();
    var tops = new ArrayList<Mount>();
    for (Mount mount : mounts) {
      Mount parent = table.parentOf(mount).filter(own::contains).orElse(null);
      if (parent == null) {
        tops.add(mount);
      } else {
        Mount ancestor = parent.point().equals(mount.point()) ? reachable.get(parent) : parent;
        if (ancestor != null) {
          reachable.put(mount, ancestor);
        }
      }
    }
    // Below a bind of a directory on itself, the table lists each mount twice at one path. A call
    // reaches only the visible one, so that comes first, and is the one that an escalation takes.
    tops.sort(
        Comparator.comparing(Mount::point)
            .thenComparing(
                top -> !table.containing(top.point().parent()).equals(table.parentOf(top))));

    var steps = new ArrayList<Step>();
    var refusals = new LinkedHashMap<Mount, HostPath>();
    var victims = new HashMap<Exposure, Victims>();
    var takesAlong = new HashSet<String>();
    var isolated = new HashSet<Mount>();
    var pinned = new HashSet<Integer>();
    for (Mount mount : tops.stream().flatMap(top -> table.unmountOrder(top).stream()).toList()) {
      Victims reached =
          table
              .parentOf(mount)
              .filter(parent -> own.contains(parent) && parent.peerGroup() != 0)
              .map(parent -> new Exposure(parent.locate(mount.point()), parent.peerGroup()))
              .map(
                  exposure ->
                      victims.computeIfAbsent(
                          exposure,
                          key ->
                              Victims.among(
                                  receivers.get().outside(id, key.anchor, key.peerGroup),
                                  companions)))
              .orElse(Victims.NONE);
      Mount ancestor = reachable.get(mount);
      if (pinned.contains(mount.id())) {
        pinned.add(mount.parentId());
      } else if (reached.unrelated.isPresent() && ancestor == null) {
        // It is stacked on a shared mount, which no path leads to while it is covered.
        refusals.put(mount, reached.unrelated.get());
        pinned.add(mount.parentId());
      } else {
        if (ancestor == null) {
          takesAlong.addAll(reached.owners);
        } else if (reached.any.isPresent() && isolated.add(ancestor)) {
          steps.add(new Step.Isolate(ancestor, reached.any.get()));
        }
        steps.add(new Step.Unmount(mount));
      }
    }
    return new UnmountOrder(List.copyOf(steps), refusals, Set.copyOf(takesAlong));
  }

  public UnmountOrder after(List<Step> first) {
    return first.isEmpty()
        ? this
        : new UnmountOrder(
            Stream.concat(first.stream(), steps.stream()).toList(), refusals, takesAlong);
  }

  /** Without the unmount of any other mount. */
  public UnmountOrder only(Set<Mount> mounts) {
    return new UnmountOrder(
        steps.stream()
            .filter(
                step -> !(step instanceof Step.Unmount unmount) || mounts.contains(unmount.mount()))
            .toList(),
        refusals,
        takesAlong);
  }

  public boolean isEmpty() {
    return steps.isEmpty() && refusals.isEmpty();
  }
}
