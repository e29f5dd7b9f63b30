package io.sandsweep.linux;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that keeps a mount, a directory or a cgroup from going.
 *
 * @param pid 0 if no process stands behind it
 * @param path what it holds, relative to the mount; for a {@link How#MOUNT}, its mount point
 * @param cgroups the process's, by which it is traced to its sandbox
 * @param grip the link in procfs that shows the hold, if there is one
 */
public record Holder(
    int pid, String command, How how, HostPath path, List<HostPath> cgroups, @Nullable Grip grip) {

  public enum How {
    FILE("open file"),
    CWD("working directory"),
    ROOT("root directory"),
    PROGRAM("program"),
    MAP("mapped file"),
    MOUNT("mount"),
    TASK("task in cgroup");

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
  }

  /** The hold lasts while {@code link} still points at {@code target}. */
  public record Grip(HostPath link, HostPath target) {
    boolean lasts() {
      try {
        return Fd.readLink(link).equals(target);
      } catch (SystemCallException released) {
        return false;
      }
    }
  }

  public static Holder of(Proc process, How how, HostPath path) {
    return new Holder(process.pid(), process.command(), how, path, process.cgroups(), null);
  }

  /** With the whole path as its process sees it, for when no mount is in question. */
  public Holder inFull() {
    return grip == null ? this : new Holder(pid, command, how, grip.target, cgroups, grip);
  }

  /** A mount, with a process of its namespace to stand for it unless that is the host's. */
  public static Holder of(Mount mount, Namespaces.Namespace in, Namespaces all) {
    return in.table() == all.host().table()
        ? new Holder(0, "", How.MOUNT, mount.point(), List.of(), null)
        : of(in.processes().get(0), How.MOUNT, mount.point());
  }
}
