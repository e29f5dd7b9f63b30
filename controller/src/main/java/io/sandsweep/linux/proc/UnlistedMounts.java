package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds who holds mounts by their ids alone, which works for one that has been detached and is in
 * no table. Its id stays its own until the last holder lets go. No filesystem is asked anything.
 */
public final class UnlistedMounts {
  private static final int HOLDERS_NAMED = 20;

  private final Set<Integer> ids;
  private final Set<String> devices;

  private UnlistedMounts(Set<Integer> ids, Set<String> devices) {
    this.ids = ids;
    this.devices = devices;
  }

  /**
   * By mount id. {@code devices} are those of the mounts' filesystems. A process whose reads block
   * is named as hidden.
   */
  public static HolderSearch.Result<Integer> holders(Set<Integer> ids, Set<String> devices)
      throws IOException {
    if (ids.isEmpty()) {
      return HolderSearch.Result.none();
    }
    var found = new HashMap<Integer, List<Holder>>();
    var blocked = new ArrayList<Integer>();
    ProcessSweep.run(
        "holds",
        new UnlistedMounts(ids, devices)::examine,
        new ProcessSweep.Visitor<Map<Integer, Holder>>() {
          @Override
          public boolean seen(Proc process, Map<Integer, Holder> holds) {
            holds.forEach(
                (id, holder) -> {
                  List<Holder> named = found.computeIfAbsent(id, key -> new ArrayList<>());
                  if (named.size() < HOLDERS_NAMED) {
                    named.add(holder);
                  }
                });
            return true;
          }

          @Override
          public boolean unseen(Proc process, boolean isBlocked) {
            if (isBlocked && blocked.size() < HOLDERS_NAMED) {
              blocked.add(process.pid());
            }
            return true;
          }
        });
    return new HolderSearch.Result<>(found, blocked, blocked);
  }

  /**
   * The inode of a filesystem's entry in sysfs, or 0 if it has none. FUSE, NFS, ext4 and XFS keep
   * one to their very end, whatever holds them, and the next to get that device gets another.
   */
  public static long sysfsEntry(String type, String device) {
    try {
      HostPath entry =
          device.startsWith("0:")
              ? HostPath.of("/sys/class/bdi/" + device)
              : HostPath.of("/sys/fs/" + type)
                  .resolve(Fd.readLink(HostPath.of("/sys/dev/block/" + device)).name());
      try (Fd handle = Fd.open(entry, Sys.O_PATH)) {
        return handle.status().inode();
      }
    } catch (SystemCallException none) {
      return 0;
    }
  }

  /** Its first hold on each mount. */
  private Map<Integer, Holder> examine(Proc process) throws SystemCallException {
    var found = new HashMap<Integer, Holder>();
    for (Proc thread : process.withOwn(Proc.Resource.DIRECTORIES)) {
      follow(found, thread, HolderKind.CWD, "cwd");
      follow(found, thread, HolderKind.ROOT, "root");
    }
    follow(found, process, HolderKind.PROGRAM, "exe");
    Mapping.forEach(
        process,
        mapping -> {
          if (devices.contains(mapping.device())) {
            follow(found, process, HolderKind.MAP, mapping.link());
          }
        });
    for (Proc thread : process.withOwn(Proc.Resource.DESCRIPTORS)) {
      thread.forEachDescriptor(
          (fd, target) ->
              thread
                  .mountIdOf(fd)
                  .ifPresent(id -> hit(found, thread, HolderKind.FILE, "fd/" + fd, id)));
    }
    return found;
  }

  private void follow(Map<Integer, Holder> found, Proc process, HolderKind how, String link)
      throws SystemCallException {
    try (Fd handle = Fd.open(process.directory().resolve(link), Sys.O_PATH)) {
      hit(found, process, how, link, handle.mountId());
    } catch (SystemCallException failure) {
      // A dead filesystem may refuse even a handle. The process's other holds still count.
      Proc.rethrowIfOurs(failure);
    }
  }

  private void hit(
      Map<Integer, Holder> found, Proc process, HolderKind how, String link, int mountId) {
    if (ids.contains(mountId) && !found.containsKey(mountId)) {
      HostPath target = process.link(link).orElse(HostPath.ROOT);
      HostPath within = target.isAbsolute() ? target.relativeTo(HostPath.ROOT) : target;
      found.put(mountId, Holder.byLink(process, how, link, target).at(within));
    }
  }
}
