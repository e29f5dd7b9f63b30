package io.sandsweep.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * A process in procfs. It can exit at any moment, so an answer may be empty.
 *
 * @param directory {@code /proc/PID}, or that of one of its threads
 */
public record Proc(int pid, HostPath directory) {
  private static final HostPath PROC = HostPath.of("/proc");
  private static final int MAX_FILE_BYTES = 1 << 20;

  /** What a thread can stop sharing with the others, with the number that kcmp(2) has for it. */
  enum Resource {
    DESCRIPTORS(2),
    /** Working directory and root, and with them the mount namespace. */
    DIRECTORIES(3);

    private final int comparison;

    Resource(int comparison) {
      this.comparison = comparison;
    }
  }

  public static Proc of(int pid) {
    return new Proc(pid, PROC.resolve(Integer.toString(pid)));
  }

  static Proc callingThread() throws SystemCallException {
    HostPath directory = Fd.readLink(PROC.resolve("thread-self"));
    return new Proc(Integer.parseInt(directory.names().get(0).toString()), PROC.resolve(directory));
  }

  /** Every process but this one. */
  static List<Proc> all() throws IOException {
    int self = Integer.parseInt(Fd.readLink(PROC.resolve("self")).toString());
    List<Integer> pids = numbersIn(PROC);
    Limit.PROCESSES.check(pids.size());
    return pids.stream().filter(pid -> pid != self).map(Proc::of).toList();
  }

  static List<Integer> numbersIn(HostPath directory) throws SystemCallException {
    try (Directory listing = Directory.at(directory)) {
      var numbers = new ArrayList<Integer>();
      listing.forEach(
          entry -> {
            String name = entry.name().toString();
            if (Character.isDigit(name.charAt(0))) {
              numbers.add(Integer.valueOf(name));
            }
          });
      numbers.sort(null);
      return numbers;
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

  /** The id of the thread that this stands for; the pid for the first. */
  int thread() {
    return Integer.parseInt(directory.name().toString());
  }

  /** Names a read of its links to {@link Errands}. */
  String errand() {
    return "links of " + pid;
  }

  /** This, and one thread for each other copy of the resource that its process has. */
  List<Proc> withOwn(Resource resource) {
    var owners = new ArrayList<>(List.of(this));
    for (Proc thread : threads()) {
      // Against the first and the last only: a process may have thousands that share nothing.
      if (thread.thread() != thread()
          && !shares(thread, resource)
          && !owners.get(owners.size() - 1).shares(thread, resource)) {
        owners.add(thread);
      }
    }
    return owners;
  }

  private boolean shares(Proc other, Resource resource) {
    long order =
        Libc.INSTANCE.syscall(Sys.KCMP, thread(), other.thread(), resource.comparison, 0, 0);
    if (order >= 0 || resource == Resource.DIRECTORIES) {
      return order == 0;
    }
    // Without kcmp, reading every thread's links would take too long. Their numbers must do.
    return descriptorNumbers().equals(other.descriptorNumbers());
  }

  /** With what its link reads. One at a time: a proxy can have a million. */
  void forEachDescriptor(BiConsumer<Integer, HostPath> action) {
    try (Directory listing = Directory.at(directory.resolve("fd"))) {
      for (var batch = listing.nextEntries(); !batch.isEmpty(); batch = listing.nextEntries()) {
        for (Directory.Entry entry : batch) {
          try {
            action.accept(
                Integer.valueOf(entry.name().toString()),
                Fd.readLink(listing.number(), entry.name()));
          } catch (SystemCallException closed) {
            // The others still count.
          }
        }
      }
    } catch (SystemCallException exited) {
      // It holds nothing any more.
    }
  }

  List<Integer> descriptorNumbers() {
    try {
      return numbersIn(directory.resolve("fd"));
    } catch (SystemCallException exited) {
      return List.of();
    }
  }

  /** The fields of {@code status}, which, unlike {@code stat}, waits for no lock. */
  Map<String, String> status() {
    var fields = new HashMap<String, String>();
    for (String line : lines("status", MAX_FILE_BYTES)) {
      String[] field = line.split(":\t", 2);
      if (field.length == 2) {
        fields.put(field[0], field[1]);
      }
    }
    return fields;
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
    return Fd.linesIn(directory.resolve(name), limit);
  }

  public String command() {
    List<String> name = of(pid).lines("comm", MAX_FILE_BYTES);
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
