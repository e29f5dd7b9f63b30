package io.sandsweep.linux.proc;

import static java.util.stream.Collectors.toSet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.ProcessRole;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Something that keeps a mount, a directory or a cgroup from going.
 *
 * @param pid 0 if no process stands behind it
 * @param path what it holds, relative to the mount; for a mount or a copy, its mount point
 * @param cgroups the process's, by which it is traced to its sandbox
 * @param procLink the link in procfs that shows the hold, if there is one
 * @param storageService null unless {@link StorageServices} has found one
 */
public record Holder(
    int pid,
    String command,
    HolderKind how,
    HostPath path,
    List<HostPath> cgroups,
    @Nullable ProcLink procLink,
    @Nullable HolderDetail detail,
    @Nullable StorageService storageService) {

  /** Null if there is none. */
  public static @Nullable FirstHolder firstOf(List<Holder> holders) {
    if (holders.isEmpty()) {
      return null;
    }
    Holder first = holders.get(0);
    return new FirstHolder(
        first.pid, first.pid == 0 ? first.path.toString() : first.command, holders.size() > 1);
  }

  /**
   * The hold lasts while the process's {@code link} still points at {@code target}.
   *
   * @param localMount the id of an open file's mount, if no server answers for that; or else 0
   */
  public record ProcLink(Proc process, String link, HostPath target, int localMount) {
    public ProcLink(Proc process, String link, HostPath target) {
      this(process, link, target, 0);
    }

    /** Gives a handle of each open file that is still on its local mount to {@code action}. */
    public static <R> Map<ProcLink, Optional<R>> withLocalFiles(
        Collection<ProcLink> procLinks, Function<Fd, R> action) {
      try {
        return AbandonableReads.each(
            procLinks.stream().filter(procLink -> procLink.localMount != 0).toList(),
            procLink -> procLink.process.readKey(),
            procLink -> procLink.withLocalFile(action));
      } catch (IOException tooManyBlocked) {
        return Map.of();
      }
    }

    private <R> Optional<R> withLocalFile(Function<Fd, R> action) {
      try (Fd file = Fd.reference(process.directory().resolve(link))) {
        return file.mountId() == localMount ? Optional.of(action.apply(file)) : Optional.empty();
      } catch (SystemCallException closed) {
        return Optional.empty();
      }
    }

    /** Those that have let go. A link that cannot be read without blocking counts as held. */
    public static Set<ProcLink> releasedAmong(Collection<ProcLink> procLinks) {
      try {
        Map<ProcLink, Boolean> lasts =
            AbandonableReads.each(
                procLinks, procLink -> procLink.process.readKey(), ProcLink::lasts);
        return procLinks.stream()
            .filter(procLink -> !lasts.getOrDefault(procLink, true))
            .collect(toSet());
      } catch (IOException tooManyBlocked) {
        return Set.of();
      }
    }

    private boolean lasts() {
      return process.link(link).equals(Optional.of(target));
    }
  }

  public Holder(int pid, String command, HolderKind how, HostPath path, List<HostPath> cgroups) {
    this(pid, command, how, path, cgroups, null, null, null);
  }

  public static Holder of(Proc process, HolderKind how, HostPath path) {
    HolderDetail thread =
        process.thread() == process.pid() ? null : new HolderDetail.InThread(process.thread());
    return new Holder(
        process.pid(), process.command(), how, path, process.cgroups(), null, thread, null);
  }

  /** One whose {@code link} in procfs points at {@code target}. */
  static Holder byLink(Proc process, HolderKind how, String link, HostPath target) {
    return of(process, how, target).with(new ProcLink(process, link, target));
  }

  /** One that has descriptor {@code number} open on this mount. */
  static Holder byFile(Proc process, int number, HostPath target, Mount mount) {
    int localMount = mount.isLocal() ? mount.id() : 0;
    return of(process, HolderKind.FILE, target)
        .with(new ProcLink(process, "fd/" + number, target, localMount));
  }

  public static Holder ofKernel(HolderKind how, HostPath path) {
    return new Holder(0, "", how, path, List.of());
  }

  /** A mount, with whatever keeps its namespace alive to stand for it, unless that is the host. */
  public static Holder of(Mount mount, Namespaces.Namespace in) {
    return of(HolderKind.MOUNT, mount.point(), in);
  }

  /** A copy that outlives the host's unmount. */
  public static Holder ofCopy(Mount copy, Namespaces.Namespace in) {
    return of(HolderKind.COPY, copy.point(), in);
  }

  static Holder of(HolderKind how, HostPath path, Namespaces.Namespace in) {
    Holder keeper = in.keeper();
    if (keeper == null) {
      return ofKernel(how, path);
    }
    return (keeper.how == HolderKind.NAMESPACE ? keeper : keeper.as(how)).at(path);
  }

  /** A process whose links the kernel refuses to show, or blocks on. */
  public static Holder ofHidden(int pid) {
    return of(Proc.of(pid), HolderKind.UNSEEN, HostPath.DOT).unseen(HolderDetail.Unseen.LINKS);
  }

  /** Whether its release can be waited for. A mapping or a mount can end with no sign. */
  public boolean isWatchable() {
    return procLink != null || how == HolderKind.TASK;
  }

  public Holder unseen(HolderDetail.Unseen why) {
    return new Holder(
        pid, command, HolderKind.UNSEEN, HostPath.DOT, cgroups, null, why, storageService);
  }

  /** With the whole path as its process sees it, for when no mount is in question. */
  public Holder inFull() {
    return procLink == null
            || !procLink.target.isAbsolute()
            || how == HolderKind.NAMESPACE
            || procLink.target.equals(Proc.TOO_LONG)
        ? this
        : at(procLink.target);
  }

  /** systemd puts each unit's cgroup directly in a slice's. A user's own units lie deeper. */
  public Optional<String> systemdUnit() {
    for (HostPath cgroup : cgroups) {
      List<HostPath> names = cgroup.names();
      for (int i = names.size() - 1; i > 0; i--) {
        String name = names.get(i).toString();
        if ((name.endsWith(".service") || name.endsWith(".scope"))
            && names.get(i - 1).toString().endsWith(".slice")) {
          return Optional.of(name);
        }
      }
    }
    return Optional.empty();
  }

  /** For where its sandbox does not matter. */
  public TracedHolder untraced() {
    var owner = new TracedHolder.Owner(pid, command, null, null, null, new ProcessRole.Ordinary());
    return new TracedHolder(how, path, path, detail, owner);
  }

  Holder providing(StorageService service) {
    return new Holder(pid, command, how, path, cgroups, procLink, detail, service);
  }

  Holder at(HostPath other) {
    return new Holder(pid, command, how, other, cgroups, procLink, detail, storageService);
  }

  Holder as(HolderKind other) {
    return new Holder(pid, command, other, path, cgroups, procLink, detail, storageService);
  }

  Holder with(HolderDetail other) {
    return new Holder(pid, command, how, path, cgroups, procLink, other, storageService);
  }

  private Holder with(ProcLink other) {
    return new Holder(pid, command, how, path, cgroups, other, detail, storageService);
  }
}
