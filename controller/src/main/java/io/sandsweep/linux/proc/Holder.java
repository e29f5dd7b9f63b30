package io.sandsweep.linux.proc;

import static java.util.stream.Collectors.toSet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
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
 */
public record Holder(
    int pid,
    String command,
    How how,
    HostPath path,
    List<HostPath> cgroups,
    @Nullable ProcLink procLink,
    @Nullable Detail detail) {

  /** " (filebeat, pid 4121, and others)"; empty for none. */
  public static String inBrief(List<Holder> holders) {
    return holders.stream()
        .findFirst()
        .map(
            first ->
                first.pid() == 0
                    ? first.path().toString()
                    : first.command() + ", pid " + first.pid())
        .map(first -> " (" + first + (holders.size() > 1 ? ", and others" : "") + ")")
        .orElse("");
  }

  public enum How {
    FILE("open file"),
    CWD("working directory"),
    ROOT("root directory"),
    PROGRAM("program"),
    MAP("mapped file"),
    SOCKET("bound socket"),
    LOOP("backing file"),
    SWAP("swap file"),
    OVERLAY("layer"),
    MOUNT("mount"),
    COPY("private copy"),
    NAMESPACE("mount"),
    TASK("task in cgroup"),
    /** The host has the same filesystem mounted at another path. */
    REFERENCE("second mount"),
    /** A device-mapper or RAID device that is built on the volume's. */
    DEVICE("stacked device"),
    /** It is tied to the sandbox, and what it holds cannot be seen. */
    UNSEEN("possible holder");

    private final String phrase;

    How(String phrase) {
      this.phrase = phrase;
    }

    public String phrase() {
      return phrase;
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }

    /** The others let the unmount succeed, and keep the filesystem and its device in use. */
    public boolean makesBusy() {
      return switch (this) {
        case OVERLAY, COPY, NAMESPACE, REFERENCE, DEVICE, UNSEEN -> false;
        default -> true;
      };
    }
  }

  /** What there is to add for some kinds of holder. */
  public sealed interface Detail
      permits InThread, OfLoop, OfOverlay, ThroughDetachedMount, KeptBy, TaskState, Unseen {
    String phrase();
  }

  /** The thread has descriptors or directories of its own, which its process does not show. */
  public record InThread(int id) implements Detail {
    @Override
    public String phrase() {
      return "in thread " + id;
    }
  }

  public record OfLoop(HostPath device) implements Detail {
    @Override
    public String phrase() {
      return "of " + device;
    }
  }

  /** {@code isResolved} is false for a layer whose path leads nowhere, and may mean this place. */
  public record OfOverlay(HostPath point, boolean isResolved) implements Detail {
    @Override
    public String phrase() {
      return "of the overlay at " + point + (isResolved ? "" : " (that path may mean this place)");
    }
  }

  /** The holder's path starts at a mount that is in no table. */
  public enum ThroughDetachedMount implements Detail {
    FOUND("through a detached mount"),
    NOT_RULED_OUT("through a detached mount (this directory has too many files to rule that out)");

    private final String phrase;

    ThroughDetachedMount(String phrase) {
      this.phrase = phrase;
    }

    @Override
    public String phrase() {
      return phrase;
    }
  }

  /** A namespace has no process, and lives because {@code file} is open or mounted. */
  public record KeptBy(HostPath file, boolean isBind) implements Detail {
    @Override
    public String phrase() {
      return "in a namespace kept alive by "
          + (isBind ? "the bind at " + file : "descriptor " + file.name());
    }
  }

  /** Why it is not known what a process holds. */
  public enum Unseen implements Detail {
    LINKS("the kernel does not show its files"),
    TABLE_TOO_LARGE("its mount table is too large, or changes too fast, to be examined"),
    PART_OF_TABLE("it shows only a part of its mount namespace, which sandsweep may not join");

    private final String phrase;

    Unseen(String phrase) {
      this.phrase = phrase;
    }

    @Override
    public String phrase() {
      return phrase;
    }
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

  public Holder(int pid, String command, How how, HostPath path, List<HostPath> cgroups) {
    this(pid, command, how, path, cgroups, null, null);
  }

  public static Holder of(Proc process, How how, HostPath path) {
    Detail thread = process.thread() == process.pid() ? null : new InThread(process.thread());
    return new Holder(process.pid(), process.command(), how, path, process.cgroups(), null, thread);
  }

  /** One whose {@code link} in procfs points at {@code target}. */
  static Holder byLink(Proc process, How how, String link, HostPath target) {
    return of(process, how, target).with(new ProcLink(process, link, target));
  }

  /** One that has descriptor {@code number} open on this mount. */
  static Holder byFile(Proc process, int number, HostPath target, Mount mount) {
    int localMount = mount.isLocal() ? mount.id() : 0;
    return of(process, How.FILE, target)
        .with(new ProcLink(process, "fd/" + number, target, localMount));
  }

  public static Holder ofKernel(How how, HostPath path) {
    return new Holder(0, "", how, path, List.of());
  }

  /** A mount, with whatever keeps its namespace alive to stand for it, unless that is the host. */
  public static Holder of(Mount mount, Namespaces.Namespace in) {
    return of(How.MOUNT, mount.point(), in);
  }

  /** A copy that outlives the host's unmount. */
  public static Holder ofCopy(Mount copy, Namespaces.Namespace in) {
    return of(How.COPY, copy.point(), in);
  }

  static Holder of(How how, HostPath path, Namespaces.Namespace in) {
    Holder keeper = in.keeper();
    if (keeper == null) {
      return ofKernel(how, path);
    }
    return (keeper.how == How.NAMESPACE ? keeper : keeper.as(how)).at(path);
  }

  /** A process whose links the kernel refuses to show, or blocks on. */
  public static Holder ofHidden(int pid) {
    return of(Proc.of(pid), How.UNSEEN, HostPath.DOT).unseen(Unseen.LINKS);
  }

  /** Whether its release can be waited for. A mapping or a mount can end with no sign. */
  public boolean isWatchable() {
    return procLink != null || how == How.TASK;
  }

  public Holder unseen(Unseen why) {
    return new Holder(pid, command, How.UNSEEN, HostPath.DOT, cgroups, null, why);
  }

  /** With the whole path as its process sees it, for when no mount is in question. */
  public Holder inFull() {
    return procLink == null
            || !procLink.target.isAbsolute()
            || how == How.NAMESPACE
            || procLink.target.equals(Proc.TOO_LONG)
        ? this
        : at(procLink.target);
  }

  Holder at(HostPath other) {
    return new Holder(pid, command, how, other, cgroups, procLink, detail);
  }

  Holder as(How other) {
    return new Holder(pid, command, other, path, cgroups, procLink, detail);
  }

  Holder with(Detail other) {
    return new Holder(pid, command, how, path, cgroups, procLink, other);
  }

  private Holder with(ProcLink other) {
    return new Holder(pid, command, how, path, cgroups, other, detail);
  }
}
