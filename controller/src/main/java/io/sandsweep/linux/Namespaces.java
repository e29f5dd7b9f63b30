package io.sandsweep.linux;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The processes on the node and the mount table of each one's namespace, at one moment.
 *
 * @param all the host's namespace first
 */
public record Namespaces(List<Namespace> all) {

  /** One mount namespace, with its processes from the lowest pid up. */
  public record Namespace(MountTable table, List<Proc> processes) {}

  public Namespace host() {
    return all.get(0);
  }

  public List<Namespace> others() {
    return all.subList(1, all.size());
  }

  /** {@code host} is the calling thread's table. */
  public static Namespaces read(MountTable host) throws IOException {
    var members = new LinkedHashMap<HostPath, List<Proc>>();
    HostPath own = Fd.readLink(HostPath.of("/proc/thread-self/ns/mnt"));
    members.put(own, new ArrayList<>());
    for (Proc process : Proc.all()) {
      Optional<Proc> alive = process.livingThread();
      if (alive.isPresent()) {
        members.computeIfAbsent(namespaceOf(alive.get()), id -> new ArrayList<>()).add(alive.get());
      }
    }
    var all = new ArrayList<Namespace>();
    for (var namespace : members.entrySet()) {
      List<Proc> processes = List.copyOf(namespace.getValue());
      Optional<MountTable> table =
          namespace.getKey().equals(own) ? Optional.of(host) : tableOf(processes);
      table.ifPresent(found -> all.add(new Namespace(found, processes)));
    }
    return new Namespaces(List.copyOf(all));
  }

  /** A process that hides its namespace still shows its table, so it counts as one of its own. */
  private static HostPath namespaceOf(Proc process) {
    return process.link("ns/mnt").orElse(process.directory());
  }

  /** A table shows only what lies below its reader's root, so ask whoever sees the most. */
  private static Optional<MountTable> tableOf(List<Proc> processes) throws IOException {
    var chrooted = new TreeMap<HostPath, Proc>();
    for (Proc process : processes) {
      HostPath root = process.link("root").filter(HostPath::isAbsolute).orElse(HostPath.ROOT);
      if (!root.isRoot()) {
        chrooted.putIfAbsent(root, process);
        continue;
      }
      Optional<List<Mount>> mounts = mountsOf(process, root);
      if (mounts.isPresent()) {
        return mounts.map(MountTable::new);
      }
    }
    var glimpses = new ArrayList<Mount>();
    for (var process : chrooted.entrySet()) {
      mountsOf(process.getValue(), process.getKey()).ifPresent(glimpses::addAll);
    }
    return chrooted.isEmpty() ? Optional.empty() : Optional.of(new MountTable(glimpses));
  }

  private static Optional<List<Mount>> mountsOf(Proc process, HostPath root) throws IOException {
    try {
      byte[] table = Fd.readFile(process.directory().resolve("mountinfo"), MountTable.MAX_BYTES);
      return Optional.of(MountInfo.parse(table, root));
    } catch (SystemCallException failure) {
      // EINVAL: it has already let go of its namespace, on the way out.
      if (failure.is(Errno.ENOENT, Errno.ESRCH, Errno.EINVAL)) {
        return Optional.empty();
      }
      throw failure;
    }
  }
}
