package io.sandsweep.linux.mount;

import io.sandsweep.util.HostPath;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Directories, each with its owner's id. Since they are held as {@link Location}s, a directory is
 * recognised through any bind of an ancestor, in any namespace.
 */
public final class OwnershipIndex {
  private static final int[] NO_LENGTHS = {};

  private final Map<Location, String> owners;

  /** By device, the lengths of the owned paths, rising. Ids are of one length, so there are few. */
  private final Map<String, int[]> lengths = new HashMap<>();

  public OwnershipIndex(Map<Location, String> owners) {
    this.owners = new HashMap<>(owners);
    owners.keySet().stream()
        .collect(
            Collectors.groupingBy(
                Location::device,
                Collectors.mapping(place -> place.path().length(), Collectors.toSet())))
        .forEach(
            (device, found) ->
                lengths.put(device, found.stream().mapToInt(Integer::intValue).sorted().toArray()));
  }

  /** Whose directories hold this file, outermost first. */
  public List<String> ownersOf(Location location) {
    List<String> found = List.of();
    for (int length : lengths.getOrDefault(location.device(), NO_LENGTHS)) {
      HostPath ancestor = location.path().ancestorOfLength(length);
      String owner =
          ancestor == null ? null : owners.get(new Location(location.device(), ancestor));
      if (owner != null) {
        found = union(found, List.of(owner));
      }
    }
    return found;
  }

  /**
   * The mounts that sit in an owned directory or on another such mount, parents first, each with
   * its owners, outermost first.
   */
  public Map<Mount, List<String>> claims(MountTable table) {
    var claims = new LinkedHashMap<Mount, List<String>>();
    for (Mount mount : table.parentsFirst()) {
      List<String> inherited = table.parentOf(mount).map(claims::get).orElse(List.of());
      List<String> all =
          union(inherited, table.anchorOf(mount).map(this::ownersOf).orElse(List.of()));
      if (!all.isEmpty()) {
        claims.put(mount, all);
      }
    }
    return claims;
  }

  private static List<String> union(List<String> first, List<String> second) {
    if (first.containsAll(second)) {
      return first;
    }
    return first.isEmpty()
        ? second
        : Stream.concat(first.stream(), second.stream()).distinct().toList();
  }
}
