package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.OwnershipIndex;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the processes whose working directory, root or program is in an owned directory. */
public final class StandingProcesses {
  private StandingProcesses() {}

  /** By owner, for these owners. What is mounted in a directory counts as part of it. */
  public static HolderSearch.Result<String> in(
      Set<String> owners, OwnershipIndex ownership, Namespaces namespaces) throws IOException {
    if (owners.isEmpty()) {
      return HolderSearch.Result.none();
    }
    var ownersByMountId = new HashMap<Integer, List<String>>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      ownership
          .claims(namespace.table())
          .forEach((mount, ids) -> ownersByMountId.put(mount.id(), ids));
    }
    return HolderSearch.run(
        namespaces,
        HolderSearch.Depth.PLACES,
        (mount, file, how) ->
            Stream.concat(
                    ownersByMountId.getOrDefault(mount.id(), List.of()).stream(),
                    ownership.ownersOf(file).stream())
                .filter(owners::contains)
                .toList());
  }
}
