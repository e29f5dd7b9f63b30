package io.sandsweep.linux;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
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

  /**
   * By mount id. {@code devices} are those of the mounts' filesystems. A process whose reads block
   * is named as hidden.
   */
  public static HolderSearch.Result<Integer> holders(
      Namespaces namespaces, Set<Integer> ids, Set<String> devices) throws IOException {
    var found = new HashMap<Integer, List<Holder>>();
    var hidden = new ArrayList<Integer>();
    Collection<Proc> processes = ids.isEmpty() ? List.of() : eachOnce(namespaces);
    var search = new UnlistedMounts(ids, devices);
    Map<Proc, Map<Integer, Holder>> holds =
        Errands.each(processes, process -> "holds of " + process.pid(), search::examine);
    for (Proc process : processes) {
      if (!holds.containsKey(process)) {
        hidden.add(process.pid());
      }
      holds
          .getOrDefault(process, Map.of())
          .forEach(
              (id, holder) -> {
                List<Holder> named = found.computeIfAbsent(id, key -> new ArrayList<>());
                if (named.size() < HOLDERS_NAMED) {
                  named.add(holder);
                }
              });
    }
    return new HolderSearch.Result<>(found, hidden);
  }

  /** A process is listed in every namespace that one of its threads is in. */
  private static Collection<Proc> eachOnce(Namespaces namespaces) {
    var byPid = new LinkedHashMap<Integer, Proc>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      namespace.processes().forEach(process -> byPid.putIfAbsent(process.pid(), process));
    }
    return byPid.values();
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
  private Map<Integer, Holder> examine(Proc process) {
    var found = new HashMap<Integer, Holder>();
    for (Proc thread : process.withOwn(Proc.Resource.DIRECTORIES)) {
      follow(found, thread, Holder.How.CWD, "cwd");
      follow(found, thread, Holder.How.ROOT, "root");
    }
    follow(found, process, Holder.How.PROGRAM, "exe");
    for (String line : process.lines("maps", MAX_MAPS_BYTES)) {
      String[] fields = line.split(" ", 5);
      if (fields.length == 5 && mappedDevices.contains(fields[3])) {
        // maps pads its addresses with zeros, and map_files does not.
        follow(found, process, Holder.How.MAP, "map_files/" + fields[0].replaceAll("\\b0+\\B", ""));
      }
    }
    process.withOwn(Proc.Resource.DESCRIPTORS).forEach(thread -> descriptors(found, thread));
    return found;
  }

  private void descriptors(Map<Integer, Holder> found, Proc thread) {
    for (int fd : thread.descriptorNumbers()) {
      try {
        int id = Fd.mountIdIn(thread.directory().resolve("fdinfo/" + fd));
        hit(found, thread, Holder.How.FILE, "fd/" + fd, id);
      } catch (SystemCallException closed) {
        // Then it holds nothing.
      }
    }
  }

  private void follow(Map<Integer, Holder> found, Proc process, Holder.How how, String link) {
    try (Fd handle = Fd.open(process.directory().resolve(link), Sys.O_PATH)) {
      hit(found, process, how, link, handle.mountId());
    } catch (SystemCallException exited) {
      // Then it holds nothing.
    }
  }

  private void hit(
      Map<Integer, Holder> found, Proc process, Holder.How how, String link, int mountId) {
    if (ids.contains(mountId) && !found.containsKey(mountId)) {
      HostPath target = process.link(link).orElse(HostPath.ROOT);
      HostPath within = target.isAbsolute() ? target.relativeTo(HostPath.ROOT) : target;
      found.put(mountId, Holder.byLink(process, how, link, target).at(within));
    }
  }
}
