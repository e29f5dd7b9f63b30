package io.sandsweep.sandbox;

import io.sandsweep.linux.HostPath;
import io.sandsweep.linux.Location;
import io.sandsweep.linux.Mount;
import io.sandsweep.linux.MountTable;
import io.sandsweep.linux.Territory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The node at one moment.
 *
 * @param mounts by sandbox id, parents first, in every view that the host has of its directories
 * @param diskPercentUsed of the filesystem that holds the sandboxes
 */
public record Survey(
    String bootId,
    MountTable table,
    List<Sandbox> sandboxes,
    Territory territory,
    Map<String, List<Mount>> mounts,
    int diskPercentUsed) {

  public static Survey of(
      String bootId, MountTable table, List<Sandbox> sandboxes, int diskPercentUsed) {
    var owners = new HashMap<Location, String>();
    // Thousands of roots share a few parents.
    var beneath = new HashMap<HostPath, Optional<Mount>>();
    for (Sandbox sandbox : sandboxes) {
      for (HostPath root : sandbox.roots()) {
        beneath
            .computeIfAbsent(root.parent(), table::containing)
            .ifPresent(mount -> owners.put(mount.locate(root), sandbox.id()));
      }
    }
    var territory = new Territory(owners);
    var mounts = new HashMap<String, List<Mount>>();
    // A copy of one sandbox's mount inside another's volume is the outer one's to unmount.
    territory
        .claims(table)
        .forEach(
            (mount, ids) -> mounts.computeIfAbsent(ids.get(0), id -> new ArrayList<>()).add(mount));
    return new Survey(bootId, table, sandboxes, territory, mounts, diskPercentUsed);
  }

  public List<Mount> mountsOf(Sandbox sandbox) {
    return mounts.getOrDefault(sandbox.id(), List.of());
  }
}
