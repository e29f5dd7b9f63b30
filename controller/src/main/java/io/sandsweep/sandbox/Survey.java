package io.sandsweep.sandbox;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OwnershipIndex;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The node at one moment.
 *
 * @param claims the owners of each of the sandboxes' mounts, outermost first
 * @param mounts by sandbox id, parents first, in every view that the host has of its directories
 * @param diskPercentUsed of the filesystem that holds the sandboxes
 */
public record Survey(
    String bootId,
    MountTable table,
    List<Sandbox> sandboxes,
    OwnershipIndex ownership,
    Map<Mount, List<String>> claims,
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
    var ownership = new OwnershipIndex(owners);
    Map<Mount, List<String>> claims = ownership.claims(table);
    var mounts = new HashMap<String, List<Mount>>();
    // A copy of one sandbox's mount inside another's volume is the outer one's to unmount.
    claims.forEach(
        (mount, ids) -> mounts.computeIfAbsent(ids.get(0), id -> new ArrayList<>()).add(mount));
    return new Survey(bootId, table, sandboxes, ownership, claims, mounts, diskPercentUsed);
  }

  /**
   * As {@link #of}. Between two retries, mostly nothing has changed that needs working out anew.
   */
  public Survey next(MountTable newTable, List<Sandbox> found, int newPercentUsed) {
    return newTable == table && found.equals(sandboxes)
        ? new Survey(bootId, table, sandboxes, ownership, claims, mounts, newPercentUsed)
        : of(bootId, newTable, found, newPercentUsed);
  }

  /** The same as {@link #claims}, in any namespace. */
  public Map<Mount, List<String>> claimsIn(MountTable any) {
    return any == table ? claims : ownership.claims(any);
  }

  public List<Mount> mountsOf(Sandbox sandbox) {
    return mounts.getOrDefault(sandbox.id(), List.of());
  }
}
