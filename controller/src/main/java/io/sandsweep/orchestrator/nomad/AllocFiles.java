package io.sandsweep.orchestrator.nomad;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Accounts for everything in an allocation's directories. A chroot's files are hard links to the
 * host's, so nothing here is opened, and they are only ever unlinked.
 */
final class AllocFiles {
  static final HostPath SHARED = HostPath.of("alloc");

  private static final HostPath HOSTS = HostPath.of("hosts");
  private static final String MAY_BE_STICKY = "a disk that may have been sticky";
  private static final Set<String> SECRETS = Set.of("secrets", "private");
  private static final List<String> SIGNS_OF_A_TASK = List.of("local", "tmp", "secrets", "private");

  private final List<Part> parts = new ArrayList<>();

  private AllocFiles() {}

  static boolean holdsSecrets(HostPath path) {
    return SECRETS.contains(path.name().toString());
  }

  /**
   * Whether it is the {@code alloc/data} or a task's {@code local} of the allocation with this id.
   */
  static boolean mayBeSticky(Part part, String id) {
    HostPath parent = part.path().parent();
    return part.fate() == Fate.QUARANTINE
        && parent.parent().name().toString().equals(id)
        && part.path().name().toString().equals(parent.name().equals(SHARED) ? "data" : "local");
  }

  /** {@code alloc/<id>}. */
  static List<Part> ofAllocation(HostPath root) throws IOException {
    var files = new AllocFiles();
    return files.examine(root, files::topLevel);
  }

  /** {@code per-alloc/<id>}, which holds {@code <volume>/<usage>}. */
  static List<Part> ofCsi(HostPath root) throws IOException {
    var files = new AllocFiles();
    return files.examine(root, files::csiVolume);
  }

  /** A task's bind in {@code alloc_mounts}, or the file that pins a network namespace. */
  static List<Part> ofMountPoint(HostPath root) throws IOException {
    try (Directory parent = Directory.at(root.parent())) {
      return List.of(Listing.part(parent, root.name(), Fate.QUARANTINE, "a mount point"));
    }
  }

  private List<Part> examine(HostPath root, Listing.Visitor entries) throws IOException {
    try (Directory parent = Directory.at(root.parent())) {
      Listing.eachIn(parent, root.name(), entries);
    }
    parts.add(new Part(root, Fate.PRUNE, "the allocation's directory"));
    return List.copyOf(parts);
  }

  private void topLevel(Directory allocation, HostPath name) throws IOException {
    if (name.equals(HOSTS) && isRegularFile(allocation, name)) {
      parts.add(new Part(allocation.path().resolve(name), Fate.DELETE, "its tasks' /etc/hosts"));
      return;
    }
    boolean isTask =
        SIGNS_OF_A_TASK.stream()
            .anyMatch(sign -> !Listing.isAbsent(allocation, name.resolve(sign)));
    boolean known =
        name.equals(SHARED)
            ? Listing.eachIn(allocation, name, this::shared)
            : isTask && Listing.eachIn(allocation, name, this::task);
    if (!known) {
      parts.add(Listing.part(allocation, name, Fate.QUARANTINE, "not part of Nomad's layout"));
    }
  }

  private static boolean isRegularFile(Directory parent, HostPath name) throws IOException {
    try {
      return parent.statusOf(name).type() == FileType.REGULAR;
    } catch (SystemCallException failure) {
      if (failure.is(Errno.EXDEV, Errno.ENOENT)) {
        return false;
      }
      throw failure;
    }
  }

  private void shared(Directory shared, HostPath name) throws IOException {
    parts.add(
        name.toString().equals("data")
            ? Listing.part(shared, name, Fate.QUARANTINE, MAY_BE_STICKY)
            : Listing.part(shared, name, Fate.DELETE, "logs and scratch files"));
  }

  private void task(Directory task, HostPath name) throws IOException {
    if (holdsSecrets(name)) {
      parts.add(new Part(task.path().resolve(name), Fate.DELETE, "a task's secrets"));
    } else if (name.toString().equals("local")) {
      parts.add(Listing.part(task, name, Fate.QUARANTINE, MAY_BE_STICKY));
    } else if (name.equals(SHARED)) {
      parts.add(Listing.part(task, name, Fate.QUARANTINE, "a mount point"));
    } else {
      parts.add(Listing.part(task, name, Fate.DELETE, "a task's chroot and scratch files"));
    }
  }

  private void csiVolume(Directory allocation, HostPath name) throws IOException {
    Volume volume = Volume.named(name.toString());
    String why = "files in the unmounted directory of volume \"" + volume.name() + "\"";
    Listing.Visitor target =
        (parent, usage) -> {
          Part part = Listing.part(parent, usage, Fate.RESCUE, why);
          parts.add(new Part(part.path(), part.fate(), why, volume, null));
        };
    if (!Listing.eachIn(allocation, name, target)) {
      target.visit(allocation, name);
    }
  }
}
