package io.sandsweep.linux;

import io.sandsweep.linux.Holder.How;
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
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One pass over procfs for any number of targets. It reads links, {@code fdinfo} and {@code maps},
 * and never touches a held file: {@code stat} on a dead filesystem blocks. A process for which even
 * those block is left out, and named as hidden.
 *
 * @param <K> what the caller files its holders under
 */
public final class HolderSearch<K> {
  /** What {@link Depth#EVERYTHING} covers, for when it finds nothing. */
  public static final String SEARCHED =
      "the open files, directories, programs, mappings and sockets of every thread in every mount"
          + " namespace, loop devices and swap files";

  private static final int MAX_HOLDERS_PER_TARGET = 100;
  private static final int MAX_MAPS_BYTES = 16 << 20;

  public enum Depth {
    /** Working directory, root and program. */
    PLACES,
    /** Also every descriptor, socket and mapping, and what the kernel holds by itself. */
    EVERYTHING
  }

  /** Says which targets, if any, a held file counts against. Pure: any thread may ask. */
  public interface Targets<K> {
    Collection<K> hitBy(Mount mount, Location file, How how);

    /** False if no open file on this mount can count, which spares most descriptors three calls. */
    default boolean mayBeOpenOn(Mount mount) {
      return true;
    }

    /** For targets that are whole mounts. */
    static <K> Targets<K> byMount(Function<Mount, Collection<K>> targets) {
      return new Targets<>() {
        @Override
        public Collection<K> hitBy(Mount mount, Location file, How how) {
          return targets.apply(mount);
        }

        @Override
        public boolean mayBeOpenOn(Mount mount) {
          return !targets.apply(mount).isEmpty();
        }
      };
    }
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
  private final Depth depth;
  private final Map<Integer, Mount> mountsById = new HashMap<>();
  private final Set<HostPath> pointsOfInterest = new HashSet<>();
  private final Map<Proc, MountTable> tables = new HashMap<>();
  private final UnixSockets sockets = new UnixSockets();
  private final Map<K, List<Holder>> holders = new HashMap<>();
  private final TreeSet<Integer> hidden;

  private HolderSearch(Namespaces namespaces, Depth depth, Targets<K> targets) {
    this.namespaces = namespaces;
    this.depth = depth;
    this.targets = targets;
    this.hidden = new TreeSet<>(namespaces.hidden());
    for (Namespaces.Namespace namespace : namespaces.all()) {
      for (Mount mount : namespace.table().mounts()) {
        mountsById.put(mount.id(), mount);
        if (targets.mayBeOpenOn(mount)) {
          pointsOfInterest.add(mount.point());
        }
      }
      namespace.processes().forEach(process -> tables.put(process, namespace.table()));
    }
  }

  public static <K> Result<K> run(Namespaces namespaces, Depth depth, Targets<K> targets)
      throws IOException {
    var search = new HolderSearch<>(namespaces, depth, targets);
    search.sweep(Proc::errand, look -> look.links());
    if (depth == Depth.EVERYTHING) {
      // Apart, so that a process whose memory is locked still shows its files.
      search.sweep(process -> "maps of " + process.pid(), look -> look.mappings());
      for (KernelHolds.Hold hold : KernelHolds.all(namespaces)) {
        Holder holder = hold.holder();
        Holder within = holder.at(holder.path().relativeTo(hold.mount().point()));
        targets
            .hitBy(hold.mount(), hold.file(), holder.how())
            .forEach(it -> search.add(it, within));
      }
    }
    return new Result<>(search.holders, List.copyOf(search.hidden));
  }

  private void sweep(Function<Proc, String> errand, Consumer<Look> examine) throws IOException {
    List<Proc> processes =
        namespaces.shown().stream().filter(process -> !hidden.contains(process.pid())).toList();
    Map<Proc, Look> looks =
        Errands.each(
            processes,
            errand,
            process -> {
              var look = new Look(process);
              examine.accept(look);
              return look;
            });
    for (Proc process : processes) {
      Look look = looks.get(process);
      if (look == null) {
        hidden.add(process.pid());
      } else {
        look.hits.forEach((hit, holder) -> add(hit.target, holder));
      }
    }
  }

  private void add(K target, Holder holder) {
    List<Holder> found = holders.computeIfAbsent(target, key -> new ArrayList<>());
    boolean repeats =
        holder.pid() != 0
            && found.stream().anyMatch(it -> it.pid() == holder.pid() && it.how() == holder.how());
    if (found.size() < MAX_HOLDERS_PER_TARGET && !repeats) {
      found.add(holder);
    }
  }

  /**
   * A descriptor's link begins with its mount's point, as that mount's own namespace has it. But a
   * file that was moved out of its bind reads as the root, and a bound file that was deleted has a
   * word added.
   */
  private boolean mayCount(HostPath link) {
    if (link.parent().isRoot() || link.isMarkedDeleted()) {
      return true;
    }
    for (HostPath path = link; !pointsOfInterest.contains(path); path = path.parent()) {
      if (path.isRoot()) {
        return false;
      }
    }
    return true;
  }

  private record Hit<K>(K target, How how) {}

  /** What one process holds. It changes nothing outside itself, since it may be left behind. */
  private final class Look {
    private final Proc process;
    private final MountTable table;
    private final Map<Hit<K>, Holder> hits = new LinkedHashMap<>();

    Look(Proc process) {
      this.process = process;
      this.table = tables.getOrDefault(process, namespaces.host().table());
    }

    void links() {
      place(process, How.PROGRAM, "exe");
      Optional<HostPath> namespace = process.link("ns/mnt");
      for (Proc thread : process.withOwn(Proc.Resource.DIRECTORIES)) {
        // One in another namespace is listed there, and its paths belong to that table.
        if (thread.equals(process) || thread.link("ns/mnt").equals(namespace)) {
          place(thread, How.CWD, "cwd");
          place(thread, How.ROOT, "root");
        }
      }
      if (depth == Depth.EVERYTHING) {
        process.withOwn(Proc.Resource.DESCRIPTORS).forEach(this::descriptors);
      }
    }

    private void place(Proc thread, How how, String link) {
      thread
          .link(link)
          .ifPresent(
              path ->
                  hit(containing(path), path, how, () -> Holder.byLink(thread, how, link, path)));
    }

    private void descriptors(Proc thread) {
      Map<HostPath, HostPath> bound = sockets.namesFor(thread);
      thread.forEachDescriptor(
          (number, target) -> {
            HostPath name = bound.get(target);
            if (name != null) {
              socket(thread, number, target, name);
            } else if (target.isAbsolute() && mayCount(target)) {
              hit(
                  mountOf(thread, number),
                  target,
                  How.FILE,
                  () -> Holder.byLink(thread, How.FILE, "fd/" + number, target));
            }
          });
    }

    private void socket(Proc thread, int number, HostPath socket, HostPath name) {
      Supplier<Holder> holder = () -> Holder.byLink(thread, How.SOCKET, "fd/" + number, socket);
      Optional<UnixSockets.Binding> exact = UnixSockets.bindingOf(thread, number, socket);
      if (exact.isPresent()) {
        hit(mountsById.get(exact.get().mountId()), exact.get().path(), How.SOCKET, holder);
      } else {
        HostPath start = thread.link(name.isAbsolute() ? "root" : "cwd").orElse(HostPath.ROOT);
        HostPath path = start.resolve(name.isAbsolute() ? name.relativeTo(HostPath.ROOT) : name);
        hit(containing(path), path, How.SOCKET, holder);
      }
    }

    /** By id, not by path: a descriptor can outlive its namespace, or come from another. */
    private @Nullable Mount mountOf(Proc thread, int descriptor) {
      try {
        return mountsById.get(Fd.mountIdIn(thread.directory().resolve("fdinfo/" + descriptor)));
      } catch (SystemCallException closed) {
        return null;
      }
    }

    void mappings() {
      var seen = new HashSet<HostPath>();
      process.link("exe").ifPresent(seen::add);
      for (String line : process.lines("maps", MAX_MAPS_BYTES)) {
        int start = line.indexOf(" /");
        if (start >= 0) {
          HostPath path = HostPath.ofOctets(line.substring(start + 1).replace("\\012", "\n"));
          if (seen.add(path)) {
            hit(containing(path), path, How.MAP, () -> Holder.of(process, How.MAP, path));
          }
        }
      }
    }

    /**
     * A table read through a chroot lacks the mount that the root is on; the host's may have it.
     */
    private @Nullable Mount containing(HostPath path) {
      return table
          .containing(path)
          .or(() -> namespaces.host().table().containing(path))
          .orElse(null);
    }

    private void hit(@Nullable Mount mount, HostPath path, How how, Supplier<Holder> holder) {
      if (mount == null) {
        return;
      }
      HostPath within = path.isWithin(mount.point()) ? path.relativeTo(mount.point()) : path.name();
      for (K target : targets.hitBy(mount, mount.source().resolve(within), how)) {
        hits.computeIfAbsent(new Hit<>(target, how), key -> holder.get().at(within));
      }
    }
  }
}
