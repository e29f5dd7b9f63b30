package io.sandsweep.linux;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One pass over procfs for any number of targets. It reads links, {@code fdinfo} and {@code maps},
 * and never touches a held file: {@code stat} on a dead filesystem blocks.
 *
 * @param <K> what the caller files its holders under
 */
public final class HolderSearch<K> {
  private static final int MAX_HOLDERS_PER_TARGET = 100;
  private static final int MAX_MAPS_BYTES = 16 << 20;

  public enum Depth {
    /** Working directory, root and program: three calls for each process. */
    PLACES,
    /** Also every descriptor and mapping. */
    EVERYTHING
  }

  /** Says which targets, if any, a held file counts against. */
  public interface Targets<K> {
    Collection<K> hitBy(Mount mount, Location file, Holder.How how);
  }

  /**
   * What a search found.
   *
   * @param holders one for each process and way of holding
   * @param hidden the processes that the kernel would not show
   */
  public record Result<K>(Map<K, List<Holder>> holders, List<Integer> hidden) {
    public List<Holder> of(K target) {
      return holders.getOrDefault(target, List.of());
    }
  }

  private final Namespaces namespaces;
  private final Targets<K> targets;
  private final Map<Integer, Mount> mountsById = new HashMap<>();
  private final Map<K, List<Holder>> holders = new HashMap<>();
  private final List<Integer> hidden = new ArrayList<>();

  private HolderSearch(Namespaces namespaces, Targets<K> targets) {
    this.namespaces = namespaces;
    this.targets = targets;
    namespaces
        .all()
        .forEach(each -> each.table().mounts().forEach(mount -> mountsById.put(mount.id(), mount)));
  }

  public static <K> Result<K> run(Namespaces namespaces, Depth depth, Targets<K> targets) {
    var search = new HolderSearch<>(namespaces, targets);
    for (Namespaces.Namespace namespace : namespaces.all()) {
      for (Proc process : namespace.processes()) {
        search.examine(process, namespace.table(), depth);
      }
    }
    return new Result<>(search.holders, search.hidden);
  }

  private void examine(Proc process, MountTable table, Depth depth) {
    if (process.isHidden()) {
      hidden.add(process.pid());
      return;
    }
    place(process, table, Holder.How.CWD, "cwd");
    place(process, table, Holder.How.ROOT, "root");
    place(process, table, Holder.How.PROGRAM, "exe");
    if (depth == Depth.EVERYTHING) {
      descriptors(process);
      mappings(process, table);
    }
  }

  private void place(Proc process, MountTable table, Holder.How how, String link) {
    process
        .link(link)
        .ifPresent(
            path ->
                containing(table, path).ifPresent(mount -> hit(process, how, mount, path, link)));
  }

  private void descriptors(Proc process) {
    List<Integer> descriptors;
    try {
      descriptors = Proc.numbersIn(process.directory().resolve("fd"));
    } catch (SystemCallException exited) {
      return;
    }
    for (int descriptor : descriptors) {
      String link = "fd/" + descriptor;
      process
          .link(link)
          .filter(HostPath::isAbsolute)
          .ifPresent(
              path ->
                  mountOf(process, descriptor)
                      .ifPresent(mount -> hit(process, Holder.How.FILE, mount, path, link)));
    }
  }

  /** By id, not by path: a descriptor can outlive its namespace, or come from another. */
  private Optional<Mount> mountOf(Proc process, int descriptor) {
    try {
      return Optional.ofNullable(
          mountsById.get(Fd.mountIdIn(process.directory().resolve("fdinfo/" + descriptor))));
    } catch (SystemCallException closed) {
      return Optional.empty();
    }
  }

  private void mappings(Proc process, MountTable table) {
    var seen = new HashSet<HostPath>();
    process.link("exe").ifPresent(seen::add);
    for (String line : process.lines("maps", MAX_MAPS_BYTES)) {
      int start = line.indexOf(" /");
      if (start >= 0) {
        HostPath path = HostPath.ofOctets(line.substring(start + 1).replace("\\012", "\n"));
        if (seen.add(path)) {
          containing(table, path)
              .ifPresent(mount -> hit(process, Holder.How.MAP, mount, path, null));
        }
      }
    }
  }

  /** A table read through a chroot lacks the mount that the root is on; the host's may have it. */
  private Optional<Mount> containing(MountTable table, HostPath path) {
    return table.containing(path).or(() -> namespaces.host().table().containing(path));
  }

  private void hit(
      Proc process, Holder.How how, Mount mount, HostPath path, @Nullable String link) {
    HostPath within = path.isWithin(mount.point()) ? path.relativeTo(mount.point()) : path.name();
    for (K target : targets.hitBy(mount, mount.source().resolve(within), how)) {
      List<Holder> found = holders.computeIfAbsent(target, key -> new ArrayList<>());
      if (found.size() < MAX_HOLDERS_PER_TARGET
          && found.stream()
              .noneMatch(other -> other.pid() == process.pid() && other.how() == how)) {
        Holder.Grip grip =
            link == null ? null : new Holder.Grip(process.directory().resolve(link), path);
        found.add(
            new Holder(process.pid(), process.command(), how, within, process.cgroups(), grip));
      }
    }
  }
}
