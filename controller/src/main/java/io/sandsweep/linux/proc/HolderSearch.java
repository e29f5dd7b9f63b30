package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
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
import java.util.TreeSet;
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

  private static final int MAX_HOLDERS_PER_TARGET = 100;
  private static final int MAX_HIDDEN_NAMED = 1000;
  private static final int MAX_LINK_BYTES = 4095;

  public enum Depth {
    /** Working directory, root and program. */
    PLACES,
    /** Also every descriptor, socket and mapping, and what the kernel holds by itself. */
    EVERYTHING
  }

  /** Says which targets, if any, a held file counts against. Pure: any thread may ask. */
  public interface Targets<K> {
    Collection<K> hitBy(Mount mount, Location file, HolderKind how);

    /** False if no open file on this mount can count, which spares most descriptors three calls. */
    default boolean mayBeOpenOn(Mount mount) {
      return true;
    }

    /** For targets that are whole mounts. */
    static <K> Targets<K> byMount(Function<Mount, Collection<K>> targets) {
      return new Targets<>() {
        @Override
        public Collection<K> hitBy(Mount mount, Location file, HolderKind how) {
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
   * @param blocked those of them for which it did not answer
   */
  public record Result<K>(
      Map<K, List<Holder>> holders, List<Integer> hidden, List<Integer> blocked) {
    public static <K> Result<K> none() {
      return new Result<>(Map.of(), List.of(), List.of());
    }

    public List<Holder> of(K target) {
      return holders.getOrDefault(target, List.of());
    }
  }

  private final Namespaces namespaces;
  private final Targets<K> targets;
  private final Depth depth;
  private final Map<Integer, Mount> mountsById = new HashMap<>();
  private final Set<HostPath> pointsOfInterest = new HashSet<>();
  private final int[] lengthsOfPoints;
  private final UnixSockets sockets = new UnixSockets();
  private final Map<K, List<Holder>> holders = new HashMap<>();
  private final Set<Integer> hidden = new TreeSet<>();
  private final Set<Integer> blocked = new TreeSet<>();

  private HolderSearch(Namespaces namespaces, Depth depth, Targets<K> targets) {
    this.namespaces = namespaces;
    this.depth = depth;
    this.targets = targets;
    for (Namespaces.Namespace namespace : namespaces.all()) {
      for (Mount mount : namespace.table().mounts()) {
        mountsById.put(mount.id(), mount);
        if (targets.mayBeOpenOn(mount)) {
          pointsOfInterest.add(mount.point());
        }
      }
    }
    lengthsOfPoints = pointsOfInterest.stream().mapToInt(HostPath::length).distinct().toArray();
  }

  public static <K> Result<K> run(Namespaces namespaces, Depth depth, Targets<K> targets)
      throws IOException {
    var search = new HolderSearch<>(namespaces, depth, targets);
    search.sweep(Proc.LINKS, look -> look.links());
    if (depth == Depth.EVERYTHING) {
      // Apart, so that a process whose memory is locked still shows its files.
      search.sweep("maps", look -> look.mappings(HolderKind.MAP, 0));
      for (KernelHolds.Hold hold : KernelHolds.all(namespaces)) {
        Holder holder = hold.holder();
        Holder within = holder.at(holder.path().relativeTo(hold.mount().point()));
        targets
            .hitBy(hold.mount(), hold.file(), holder.how())
            .forEach(it -> search.add(it, within));
      }
    }
    return new Result<>(search.holders, List.copyOf(search.hidden), List.copyOf(search.blocked));
  }

  private interface Examination<L> {
    void of(L look) throws SystemCallException;
  }

  private void sweep(String what, Examination<Look> examination) throws IOException {
    ProcessSweep.run(
        what,
        process -> {
          var look = new Look(process);
          try {
            examination.of(look);
          } catch (SystemCallException failure) {
            // What it has shown so far still counts.
            Proc.rethrowIfOurs(failure);
            look.isPartial = !Proc.hasExited(failure) && process.isAlive();
          }
          return look;
        },
        new ProcessSweep.Visitor<Look>() {
          @Override
          public boolean seen(Proc process, Look look) {
            look.hits.forEach((hit, holder) -> add(hit.target, holder));
            return !look.isPartial || unseen(process, false);
          }

          @Override
          public boolean unseen(Proc process, boolean isBlocked) {
            if (isBlocked && blocked.size() < MAX_HIDDEN_NAMED) {
              blocked.add(process.pid());
            }
            if (hidden.size() < MAX_HIDDEN_NAMED) {
              hidden.add(process.pid());
            }
            return true;
          }
        });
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
    if (link.isAtTheTop() || link.isMarkedDeleted()) {
      return true;
    }
    for (int length : lengthsOfPoints) {
      HostPath ancestor = length == 1 ? HostPath.ROOT : link.ancestorOfLength(length);
      if (ancestor != null && pointsOfInterest.contains(ancestor)) {
        return true;
      }
    }
    return false;
  }

  private record Hit<K>(K target, HolderKind how) {}

  /** What one process holds. It changes nothing outside itself, since it may be left behind. */
  private final class Look {
    private final Proc process;
    private final Map<Hit<K>, Holder> hits = new LinkedHashMap<>();
    private boolean isPartial;

    /** Of the thread that is being looked at, whose paths belong to that table. */
    private long namespace;

    private boolean isKnown;

    Look(Proc process) {
      this.process = process;
    }

    private void turnTo(Proc thread) throws SystemCallException {
      namespace = thread.mountNamespace();
      isKnown = namespaces.isKnown(namespace);
    }

    void links() throws SystemCallException {
      for (Proc thread : process.withOwn(Proc.Resource.DIRECTORIES)) {
        turnTo(thread);
        if (thread.equals(process)) {
          place(process, HolderKind.PROGRAM, "exe");
        }
        place(thread, HolderKind.CWD, "cwd");
        place(thread, HolderKind.ROOT, "root");
      }
      if (depth == Depth.EVERYTHING) {
        for (Proc thread : process.withOwn(Proc.Resource.DESCRIPTORS)) {
          turnTo(thread);
          descriptors(thread);
        }
      }
    }

    private void place(Proc thread, HolderKind how, String link) throws SystemCallException {
      HostPath path = thread.readLink(link).orElse(null);
      if (path == null) {
        return;
      }
      Supplier<Holder> holder = () -> Holder.byLink(thread, how, link, path);
      if (!path.equals(Proc.TOO_LONG)) {
        hit(path, how, holder);
      } else if (how == HolderKind.PROGRAM) {
        mappings(how, MAX_LINK_BYTES + 1);
      } else {
        deepPlace(thread.directory().resolve(link), how, holder);
      }
    }

    /** Climbing asks the filesystem, so it is done only where the mount alone does not tell. */
    private void deepPlace(HostPath link, HolderKind how, Supplier<Holder> holder)
        throws SystemCallException {
      try (Fd directory = Fd.open(link, Sys.O_PATH)) {
        Mount mount = mountsById.get(directory.mountId());
        if (mount != null && !namespaces.filter().isReachedThrough(mount)) {
          hit(mount, Proc.TOO_LONG, how, holder);
        } else if (mount != null || !isKnown) {
          Optional<HostPath> above = LongPaths.above(directory);
          isPartial |= above.isEmpty();
          above.ifPresent(path -> hit(path, how, holder));
        }
      }
    }

    private void descriptors(Proc thread) throws SystemCallException {
      Map<HostPath, HostPath> bound = sockets.namesFor(thread);
      thread.forEachDescriptor(
          (number, target) -> {
            if (target.isAbsolute()) {
              file(thread, number, target);
              return;
            }
            HostPath name = bound.get(target);
            if (name != null) {
              socket(thread, number, target, name);
            } else {
              namespaces.noteDescriptor(target);
            }
          });
    }

    /** By id, not by path: a descriptor can outlive its namespace, or come from another. */
    private void file(Proc thread, int number, HostPath target) throws SystemCallException {
      Mount mount =
          mayCount(target) ? thread.mountIdOf(number).map(mountsById::get).orElse(null) : null;
      if (mount != null) {
        hit(mount, target, HolderKind.FILE, () -> Holder.byFile(thread, number, target, mount));
      } else if (!isKnown) {
        hitByName(
            target,
            HolderKind.FILE,
            () -> Holder.byLink(thread, HolderKind.FILE, "fd/" + number, target));
      }
    }

    private void socket(Proc thread, int number, HostPath socket, HostPath name) {
      Supplier<Holder> holder =
          () -> Holder.byLink(thread, HolderKind.SOCKET, "fd/" + number, socket);
      Optional<UnixSockets.Binding> exact = UnixSockets.bindingOf(thread, number, socket);
      if (exact.isPresent()) {
        hit(mountsById.get(exact.get().mountId()), exact.get().path(), HolderKind.SOCKET, holder);
      } else {
        HostPath start = thread.link(name.isAbsolute() ? "root" : "cwd").orElse(HostPath.ROOT);
        HostPath path = start.resolve(name.isAbsolute() ? name.relativeTo(HostPath.ROOT) : name);
        hit(path, HolderKind.SOCKET, holder);
      }
    }

    /** Those whose path has at least {@code shortest} bytes. Unlike a link, maps shows any. */
    void mappings(HolderKind how, int shortest) throws SystemCallException {
      turnTo(process);
      HostPath program = process.readLink("exe").orElse(HostPath.ROOT);
      HostPath[] last = {program};
      Mapping.forEach(
          process,
          mapping -> {
            HostPath path = mapping.path();
            if (path.length() >= shortest && !path.equals(program) && !path.equals(last[0])) {
              last[0] = path;
              hit(path, how, () -> Holder.of(process, how, path));
            }
          });
    }

    private void hit(HostPath path, HolderKind how, Supplier<Holder> holder) {
      if (isKnown && !mayCount(path)) {
        return;
      }
      Optional<Mount> mount = namespaces.tableOf(namespace).flatMap(it -> it.containing(path));
      if (mount.isPresent()) {
        hit(mount.get(), path, how, holder);
      } else {
        hitByName(path, how, holder);
      }
    }

    /** Where the namespace's table is not known, a path that names a directory counts as in it. */
    private void hitByName(HostPath path, HolderKind how, Supplier<Holder> holder) {
      if (!isKnown) {
        MountTable host = namespaces.host().table();
        namespaces
            .filter()
            .guessHostPath(path)
            .ifPresent(guess -> hit(host.containing(guess).orElse(null), guess, how, holder));
      }
    }

    private void hit(
        @Nullable Mount mount, HostPath path, HolderKind how, Supplier<Holder> holder) {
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
