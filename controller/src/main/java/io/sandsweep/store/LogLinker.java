package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.NodeCause.LogsNotKept.Obstacle;
import io.sandsweep.store.LogSearch.Found;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Makes one sandbox's links agree with the files that a search has found.
 *
 * @param base the directory of the sandboxes' logs, reached through the same mount as the store
 */
record LogLinker(Directory base, KeptLogStore store) implements AutoCloseable {
  /** A sandbox that is being deleted also loses one file before the next, but more quickly. */
  private static final Duration ROTATION_SHOWS_AFTER = Duration.ofSeconds(2);

  /** The same two directories in a private view that has no mounts. The caller closes it. */
  LogLinker beneathMounts() throws IOException {
    HostPath logs = Fd.readLink(base.magicLink());
    HostPath links = Fd.readLink(store.top().magicLink());
    HostPath common = links.parent();
    while (!logs.isWithin(common)) {
      common = common.parent();
    }
    try (Directory top = Directory.at(common);
        Directory view = top.withoutMounts()) {
      var storeInView = new KeptLogStore(view.descend(links.relativeTo(common)));
      try {
        return new LogLinker(view.descend(logs.relativeTo(common)), storeInView);
      } catch (SystemCallException failure) {
        storeInView.close();
        throw failure;
      }
    }
  }

  /** Links the new files, and returns the record to save. */
  KeptLog follow(KeptLog before, List<Found> found, Instant now, Consumer<LogTrouble> troubles) {
    var unlinked = new HashMap<Long, Found>();
    found.forEach(each -> unlinked.putIfAbsent(each.inode(), each));
    var files = new ArrayList<KeptLog.File>();
    for (KeptLog.File file : before.files()) {
      Found present = unlinked.remove(file.inode());
      if (present != null) {
        files.add(new KeptLog.File(file.inode(), present.file().stream(), null));
      } else {
        files.add(
            file.deleted() == null || file.deleted().isAfter(now) ? file.deletedAt(now) : file);
      }
    }
    Instant settled = now.minus(ROTATION_SHOWS_AFTER);
    Set<KeptLog.File> rotatedOut = before.with(files).rotatedOut();
    files.removeIf(
        file ->
            rotatedOut.contains(file)
                && file.deleted() != null
                && !file.deleted().isAfter(settled));

    for (Found each : found) {
      if (unlinked.remove(each.inode()) == null) {
        continue;
      }
      HostPath directory = base.path().resolve(each.path().parent());
      if (files.size() >= LogSearch.MAX_FILES) {
        troubles.accept(LogTrouble.of(Obstacle.TOO_MANY, directory));
        break;
      }
      var file = new KeptLog.File(each.inode(), each.file().stream(), null);
      try (Directory parent = base.descend(each.path().parent())) {
        store.link(before.id(), file, parent, each.path().name());
        files.add(placeFor(each, found, files), file);
      } catch (IOException failure) {
        // A file that was rotated or deleted just now is no trouble.
        if (!List.of(Errno.ENOENT, Errno.EAGAIN).contains(Errno.of(failure))) {
          troubles.accept(LogTrouble.of(Obstacle.FAILED_CALL, directory, failure));
        }
      }
    }
    return before.with(files);
  }

  /** Before the files that follow it, in case they were linked first. */
  private static int placeFor(Found file, List<Found> all, List<KeptLog.File> linked) {
    Set<Long> later =
        all.stream()
            .filter(other -> other.file().position() > file.file().position())
            .filter(other -> other.file().stream().equals(file.file().stream()))
            .map(Found::inode)
            .collect(Collectors.toSet());
    return later.isEmpty()
        ? linked.size()
        : (int) linked.stream().takeWhile(each -> !later.contains(each.inode())).count();
  }

  @Override
  public void close() {
    base.close();
    store.close();
  }
}
