package io.sandsweep.reconcile.observe;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.reconcile.observe.MountIndex.Family;
import io.sandsweep.sandbox.Survey;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Finds what uses a sandbox's directory from outside: other mounts, copies, and processes in it.
 */
final class UserSearch {
  private static final int USERS_NAMED = 20;
  private static final Set<HolderKind> STANDING =
      Set.of(HolderKind.CWD, HolderKind.ROOT, HolderKind.PROGRAM);

  private final MountIndex index;
  private final Survey survey;
  private final Namespaces namespaces;
  private final Map<String, List<Holder>> users = new HashMap<>();
  private final Map<String, List<Holder>> privateCopies = new HashMap<>();
  private final Map<String, Holder> hiddenWithCopies = new HashMap<>();
  private final Set<String> mountedSomewhere = new HashSet<>();

  UserSearch(MountIndex index) {
    this.index = index;
    survey = index.survey();
    namespaces = index.namespaces();
    namespaces.all().forEach(this::add);
  }

  private void add(Namespaces.Namespace namespace) {
    MountTable table = namespace.table();
    Map<Mount, List<String>> claims = index.claimsIn(table);

    claims.forEach(
        (mount, ids) -> {
          mountedSomewhere.addAll(ids);
          if (table != namespaces.host().table() && isOutOfReach(mount, ids, table)) {
            ids.forEach(id -> note(privateCopies, id, () -> Holder.ofCopy(mount, namespace)));
          }
          Holder keeper = namespace.keeper();
          if (namespace.isHidden() && keeper != null) {
            ids.forEach(id -> hiddenWithCopies.putIfAbsent(id, keeper));
          }
        });
    for (Mount mount : table.mounts()) {
      for (String id : survey.ownership().ownersOf(mount.source())) {
        if (!claims.getOrDefault(mount, List.of()).contains(id)) {
          note(users, id, () -> Holder.of(mount, namespace));
        }
      }
    }
  }

  /**
   * Its parent receives no unmounts; or the host has nothing left to unmount, and it is that
   * namespace's own. A copy with a mount on it was left by our own isolation, and must go.
   */
  private boolean isOutOfReach(Mount mount, List<String> owners, MountTable table) {
    boolean isOwn =
        table.childrenOf(mount).isEmpty()
            && owners.stream().noneMatch(survey.mounts()::containsKey);
    return table
        .parentOf(mount)
        .filter(parent -> !index.claimsIn(table).containsKey(parent))
        .filter(parent -> isOwn || (parent.peerGroup() == 0 && parent.master() == 0))
        .isPresent();
  }

  private static void note(Map<String, List<Holder>> holders, String id, Supplier<Holder> holder) {
    List<Holder> found = holders.computeIfAbsent(id, key -> new ArrayList<>());
    if (found.size() < USERS_NAMED) {
      found.add(holder.get());
    }
  }

  /** Mounts in it that no unmount on the host reaches: removing their points would detach them. */
  List<Holder> privateCopies(String id) {
    return privateCopies.getOrDefault(id, List.of());
  }

  /** Mounts outside the sandbox whose source is inside it, as a container's /etc/hosts is. */
  List<Holder> users(String id) {
    return users.containsKey(id) ? users.get(id) : namespaces.possibleUserOf(id).stream().toList();
  }

  /**
   * Those that cannot be looked into, and may hold a copy of a mount that the host no longer has.
   * Merely seeing the sandbox's directory, as every process of the host does, is no tie to it.
   */
  List<Holder> possibleOccupants(String id, HolderSearch.Result<String> search) {
    if (survey.mounts().containsKey(id)) {
      return List.of();
    }
    return Stream.of(
            namespaces.possibleCopyOf(id).stream(),
            Stream.ofNullable(hiddenWithCopies.get(id))
                .map(it -> it.unseen(HolderDetail.Unseen.LINKS)),
            search.blocked().stream()
                .filter(pid -> mountedSomewhere.contains(id))
                .limit(USERS_NAMED)
                .map(Holder::ofHidden))
        .flatMap(holders -> holders)
        .distinct()
        .toList();
  }

  /** An open file in the plain directory, such as a log that is being read, does not count. */
  HolderSearch.Result<String> occupants(Set<String> ids) throws IOException {
    if (ids.isEmpty()) {
      return HolderSearch.Result.none();
    }
    boolean copiesRemain =
        ids.stream()
            .anyMatch(id -> mountedSomewhere.contains(id) && !survey.mounts().containsKey(id));
    return HolderSearch.run(
        namespaces,
        copiesRemain ? HolderSearch.Depth.EVERYTHING : HolderSearch.Depth.PLACES,
        (mount, file, how) -> {
          boolean stands = STANDING.contains(how);
          Stream<String> ofCopy =
              index.familiesOf(mount).stream()
                  .map(Family::id)
                  .filter(id -> !survey.mounts().containsKey(id));
          Stream<String> ofDirectory =
              stands && index.familiesOf(mount).isEmpty()
                  ? survey.ownership().ownersOf(file).stream()
                  : Stream.empty();
          return Stream.concat(ofCopy, ofDirectory).filter(ids::contains).toList();
        });
  }
}
