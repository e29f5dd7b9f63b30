package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.FileId;
import io.sandsweep.linux.tree.TreeSearch;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the processes that use a directory through a detached bind, by looking in the directory for
 * the inodes of the {@link DetachedHolds}. Most nodes have no such hold, and then nothing is
 * walked.
 */
public final class DetachedUsers {
  private static final int USERS_NAMED = 20;

  /** The directories are walked once for each batch, so the number of holds costs no memory. */
  private static final int BATCH = 10_000;

  private final Map<String, List<HostPath>> directoriesByDevice = new HashMap<>();
  private final Map<FileId, Holder> batch = new LinkedHashMap<>();
  private final Map<HostPath, List<Holder>> users = new HashMap<>();

  private DetachedUsers() {}

  /** By directory. It reads every descriptor on the node. */
  public static Map<HostPath, List<Holder>> of(
      Collection<HostPath> directories, Namespaces namespaces) throws IOException {
    var search = new DetachedUsers();
    // On btrfs a file has its subvolume's device, and a mapping that of the whole filesystem.
    Set<String> wanted = new HashSet<>();
    var deviceOfParent = new HashMap<HostPath, Optional<FileId>>();
    for (HostPath directory : directories) {
      namespaces.host().table().locate(directory).ifPresent(place -> wanted.add(place.device()));
      deviceOfParent
          .computeIfAbsent(directory.parent(), FileId::of)
          .ifPresent(
              parent ->
                  search
                      .directoriesByDevice
                      .computeIfAbsent(parent.device(), device -> new ArrayList<>())
                      .add(directory));
    }
    wanted.addAll(search.directoriesByDevice.keySet());
    if (!wanted.isEmpty()) {
      DetachedHolds.forEach(namespaces, wanted::contains, search::add);
      search.lookForBatch();
    }
    return search.users;
  }

  private void add(DetachedHolds.Hold hold) throws IOException {
    // A program survives its file's removal, and Nomad's chroots have hard links to the host's.
    if (hold.holder().how() != HolderKind.PROGRAM && !hold.holder().path().isMarkedDeleted()) {
      batch.putIfAbsent(hold.file(), hold.holder());
    }
    if (batch.size() >= BATCH) {
      lookForBatch();
    }
  }

  private void lookForBatch() throws IOException {
    var firstByDevice = new HashMap<String, Holder>();
    batch.forEach((file, holder) -> firstByDevice.putIfAbsent(file.device(), holder));
    for (var first : firstByDevice.entrySet()) {
      for (HostPath directory : directoriesByDevice.getOrDefault(first.getKey(), List.of())) {
        boolean sawAll =
            TreeSearch.visitAll(
                directory.parent(),
                directory.name(),
                (visit, status) -> {
                  Holder holder = batch.get(FileId.of(status));
                  if (holder != null) {
                    note(directory, holder.with(HolderDetail.ThroughDetachedMount.FOUND));
                  }
                });
        if (!sawAll && !users.containsKey(directory)) {
          note(directory, first.getValue().with(HolderDetail.ThroughDetachedMount.NOT_RULED_OUT));
        }
      }
    }
    batch.clear();
  }

  private void note(HostPath directory, Holder holder) {
    List<Holder> found = users.computeIfAbsent(directory, key -> new ArrayList<>());
    if (found.size() < USERS_NAMED) {
      found.add(holder);
    }
  }
}
