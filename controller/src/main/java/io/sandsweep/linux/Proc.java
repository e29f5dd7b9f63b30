package io.sandsweep.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Optional;

/**
 * A process in procfs. It can exit at any moment, so an answer may be empty.
 *
 * @param directory {@code /proc/PID}, or that of one of its threads
 */
public record Proc(int pid, HostPath directory) {
  private static final HostPath PROC = HostPath.of("/proc");
  private static final int MAX_FILE_BYTES = 1 << 20;

  public static Proc of(int pid) {
    return new Proc(pid, PROC.resolve(Integer.toString(pid)));
  }

  /** Every process but this one. */
  static List<Proc> all() throws SystemCallException {
    int self = Integer.parseInt(Fd.readLink(PROC.resolve("self")).toString());
    return numbersIn(PROC).stream().filter(pid -> pid != self).map(Proc::of).toList();
  }

  static List<Integer> numbersIn(HostPath directory) throws SystemCallException {
    try (Directory listing = Directory.at(directory)) {
      return listing.list().stream()
          .map(entry -> entry.name().toString())
          .filter(name -> Character.isDigit(name.charAt(0)))
          .map(Integer::valueOf)
          .sorted()
          .toList();
    }
  }

  /** This process; or one of its threads if the leader is a zombie, which shows nothing. */
  Optional<Proc> livingThread() {
    if (isAlive()) {
      return Optional.of(this);
    }
    return threads().stream().filter(Proc::isAlive).findFirst();
  }

  List<Proc> threads() {
    HostPath tasks = of(pid).directory.resolve("task");
    try {
      return numbersIn(tasks).stream()
          .map(tid -> new Proc(pid, tasks.resolve(tid.toString())))
          .toList();
    } catch (SystemCallException exited) {
      return List.of();
    }
  }

  private boolean isAlive() {
    return failureToRead("root").filter(failure -> failure.is(Errno.ENOENT, Errno.ESRCH)).isEmpty();
  }

  /** Whether the kernel refuses to show what this process holds. */
  boolean isHidden() {
    return failureToRead("root")
        .filter(failure -> failure.is(Errno.EACCES, Errno.EPERM))
        .isPresent();
  }

  private Optional<SystemCallException> failureToRead(String link) {
    try {
      Fd.readLink(directory.resolve(link));
      return Optional.empty();
    } catch (SystemCallException failure) {
      return Optional.of(failure);
    }
  }

  /** Reads a magic link, which never asks the filesystem that it points into. */
  Optional<HostPath> link(String name) {
    try {
      return Optional.of(Fd.readLink(directory.resolve(name)));
    } catch (SystemCallException exited) {
      return Optional.empty();
    }
  }

  /** The lines of a procfs file, one char for each byte. */
  List<String> lines(String name, int limit) {
    try {
      String content = new String(Fd.readFile(directory.resolve(name), limit), ISO_8859_1);
      return content.isEmpty() ? List.of() : List.of(content.split("\n"));
    } catch (SystemCallException exited) {
      return List.of();
    }
  }

  public String command() {
    List<String> name = lines("comm", MAX_FILE_BYTES);
    return name.isEmpty()
        ? "?"
        : Text.inert(Text.decode(String.join("\n", name).getBytes(ISO_8859_1)));
  }

  /** Its cgroup in each hierarchy. */
  public List<HostPath> cgroups() {
    return lines("cgroup", MAX_FILE_BYTES).stream()
        .map(
            line -> HostPath.ofOctets(line.substring(line.indexOf(':', line.indexOf(':') + 1) + 1)))
        .distinct()
        .toList();
  }
}
