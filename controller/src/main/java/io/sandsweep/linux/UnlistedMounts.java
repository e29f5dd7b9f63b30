package io.sandsweep.linux;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds who holds mounts by their ids alone, which works for one that has been detached and is in
 * no table. Its id stays its own until the last holder lets go. No filesystem is asked anything.
 */
public final class UnlistedMounts {
  private static final int HOLDERS_NAMED = 20;
  private static final int MAX_MAPS_BYTES = 16 << 20;

  private final Set<Integer> ids;
  private final Set<String> mappedDevices = new HashSet<>();
  private final Map<Integer, List<Holder>> found = new HashMap<>();

  private UnlistedMounts(Set<Integer> ids, Set<String> devices) {
    this.ids = ids;
    for (String device : devices) {
      int colon = device.indexOf(':');
      mappedDevices.add(
          "%02x:%02x"
              .formatted(
                  Integer.parseInt(device.substring(0, colon)),
                  Integer.parseInt(device.substring(colon + 1))));
    }
  }

  /** By mount id. {@code devices} are those of the mounts' filesystems. */
  public static Map<Integer, List<Holder>> holders(
      Namespaces namespaces, Set<Integer> ids, Set<String> devices) {
    var search = new UnlistedMounts(ids, devices);
    if (!ids.isEmpty()) {
      namespaces.all().forEach(each -> each.processes().forEach(search::examine));
    }
    return search.found;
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

  private void examine(Proc process) {
    follow(process, Holder.How.CWD, "cwd");
    follow(process, Holder.How.ROOT, "root");
    follow(process, Holder.How.PROGRAM, "exe");
    for (String line : process.lines("maps", MAX_MAPS_BYTES)) {
      String[] fields = line.split(" ", 5);
      if (fields.length == 5 && mappedDevices.contains(fields[3])) {
        // maps pads its addresses with zeros, and map_files does not.
        follow(process, Holder.How.MAP, "map_files/" + fields[0].replaceAll("\\b0+\\B", ""));
      }
    }
    for (int fd : descriptorsOf(process)) {
      try {
        int id = Fd.mountIdIn(process.directory().resolve("fdinfo/" + fd));
        hit(process, Holder.How.FILE, "fd/" + fd, id);
      } catch (SystemCallException closed) {
        // Then it holds nothing.
      }
    }
  }

  private static List<Integer> descriptorsOf(Proc process) {
    try {
      return Proc.numbersIn(process.directory().resolve("fd"));
    } catch (SystemCallException exited) {
      return List.of();
    }
  }

  private void follow(Proc process, Holder.How how, String link) {
    try (Fd handle = Fd.open(process.directory().resolve(link), Sys.O_PATH)) {
      hit(process, how, link, handle.mountId());
    } catch (SystemCallException exited) {
      // Then it holds nothing.
    }
  }

  private void hit(Proc process, Holder.How how, String link, int mountId) {
    if (!ids.contains(mountId)) {
      return;
    }
    List<Holder> holders = found.computeIfAbsent(mountId, id -> new ArrayList<>());
    if (holders.size() < HOLDERS_NAMED
        && holders.stream().noneMatch(other -> other.pid() == process.pid())) {
      HostPath target = process.link(link).orElse(HostPath.ROOT);
      holders.add(
          new Holder(
              process.pid(),
              process.command(),
              how,
              target.isAbsolute() ? target.relativeTo(HostPath.ROOT) : target,
              process.cgroups(),
              new Holder.Grip(process.directory().resolve(link), target)));
    }
  }
}
