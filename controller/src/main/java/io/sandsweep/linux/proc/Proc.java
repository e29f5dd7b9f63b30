package io.sandsweep.linux.proc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Lines;
import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A process in procfs. It can exit at any moment, so an answer may be empty.
 *
 * @param directory {@code /proc/PID}, or that of one of its threads
 */
public record Proc(int pid, HostPath directory) {
  private static final HostPath PROC = HostPath.of("/proc");

  /** Names a read of a process's links to {@link AbandonableReads}. */
  static final String LINKS = "links";

  /** Stands for the target of a link that is too long for the kernel to give out. */
  static final HostPath TOO_LONG = HostPath.of("/(a path of over 4096 bytes)");

  interface DescriptorAction {
    void accept(int number, HostPath target) throws SystemCallException;
  }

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

  /** Of every process but this one. */
  static BitSet pids() throws SystemCallException {
    var pids = new BitSet();
    try (Directory listing = Directory.at(PROC)) {
      listing.forEach(
          entry -> {
            String name = entry.name().toString();
            if (Character.isDigit(name.charAt(0))) {
              pids.set(Integer.parseInt(name));
            }
          });
    }
    pids.clear(Integer.parseInt(Fd.readLink(PROC.resolve("self")).toString()));
    return pids;
  }

  static boolean hasExited(SystemCallException failure) {
    return failure.is(Errno.ENOENT, Errno.ESRCH);
  }

  /** A shortage of descriptors or memory says nothing about the process, so it ends the look. */
  static void rethrowIfOurs(SystemCallException failure) throws SystemCallException {
    if (failure.is(Errno.EMFILE, Errno.ENFILE, Errno.ENOMEM)) {
      throw failure;
    }
  }

  public static List<Integer> numbersIn(HostPath directory) throws SystemCallException {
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
    try {
      return threads().stream().filter(Proc::isAlive).findFirst();
    } catch (SystemCallException failure) {
      // The caller's own reads will meet the same failure, and report it.
      return Optional.of(this);
    }
  }

  /** None if it has exited. */
  List<Proc> threads() throws SystemCallException {
    HostPath tasks = of(pid).directory.resolve("task");
    try {
      return numbersIn(tasks).stream()
          .map(tid -> new Proc(pid, tasks.resolve(tid.toString())))
          .toList();
    } catch (SystemCallException failure) {
      if (hasExited(failure)) {
        return List.of();
      }
      throw failure;
    }
  }

  /** The id of the thread that this stands for; the pid for the first. */
  int thread() {
    return Integer.parseInt(directory.name().toString());
  }

  String readKey() {
    return LINKS + " of " + pid;
  }

  /** This, and one thread for each other copy of the resource that its process has. */
  List<Proc> withOwn(Resource resource) throws SystemCallException {
    if (hasOneThread()) {
      return List.of(this);
    }
    var owners = new ArrayList<>(List.of(this));
    // kcmp also orders what it compares, so thousands of threads need few comparisons each.
    var copies = new TreeSet<Proc>((one, other) -> one.compare(other, resource));
    copies.add(this);
    for (Proc thread : threads()) {
      if (thread.thread() != thread() && copies.add(thread)) {
        owners.add(thread);
      }
    }
    return owners;
  }

  /** The directory has a link for each thread, and two more. That is quicker than its listing. */
  private boolean hasOneThread() {
    return FileStatus.linksOf(directory.resolve("task")) == 3;
  }

  private int compare(Proc other, Resource resource) {
    if (thread() == other.thread()) {
      return 0;
    }
    long order =
        Libc.INSTANCE.syscall(Sys.KCMP, thread(), other.thread(), resource.comparison, 0, 0);
    if (order >= 0) {
      return order == 0 ? 0 : order == 1 ? -1 : 1;
    }
    // Without kcmp, reading every thread's links would take too long. Their numbers must do.
    return resource == Resource.DESCRIPTORS && !Sys.errno().equals(Errno.ESRCH)
        ? Long.compare(descriptorNumbers(), other.descriptorNumbers())
        : Integer.compare(thread(), other.thread());
  }

  /** A hash of them. */
  private long descriptorNumbers() {
    long[] hash = {0};
    try (Directory listing = Directory.at(directory.resolve("fd"))) {
      listing.forEach(entry -> hash[0] = 1_000_003 * hash[0] + entry.name().hashCode());
      return hash[0];
    } catch (SystemCallException unreadable) {
      return thread();
    }
  }

  /** With what its link reads. One at a time: a proxy can have a million. */
  void forEachDescriptor(DescriptorAction action) throws SystemCallException {
    try (Directory listing = Directory.at(directory.resolve("fd"))) {
      for (var batch = listing.nextEntries(); !batch.isEmpty(); batch = listing.nextEntries()) {
        for (Directory.Entry entry : batch) {
          Optional<HostPath> target = readLink(listing.number(), entry.name());
          if (target.isPresent()) {
            action.accept(Integer.parseInt(entry.name().toString()), target.get());
          }
        }
      }
    } catch (SystemCallException failure) {
      if (!hasExited(failure)) {
        throw failure;
      }
    }
  }

  /** Empty if the descriptor has been closed. */
  Optional<Integer> mountIdOf(int descriptor) throws SystemCallException {
    try {
      return Optional.of(Fd.mountIdIn(directory.resolve("fdinfo/" + descriptor)));
    } catch (SystemCallException failure) {
      if (hasExited(failure)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** 0 if it has exited. */
  long mountNamespace() throws SystemCallException {
    return readLink("ns/mnt").map(link -> NumberSet.inodeIn(link, "mnt")).orElse(0L);
  }

  Fd openMountTable() throws SystemCallException {
    return Fd.open(directory.resolve("mountinfo"));
  }

  /** The fields of {@code status}, which, unlike {@code stat}, waits for no lock. */
  Map<String, String> status() {
    var fields = new HashMap<String, String>();
    for (String line : lines("status")) {
      int colon = line.indexOf(":\t");
      if (colon > 0) {
        fields.put(line.substring(0, colon), line.substring(colon + 2));
      }
    }
    return fields;
  }

  boolean isAlive() {
    try {
      return readLink("root").isPresent();
    } catch (SystemCallException hidden) {
      // The kernel refuses the links of a hidden process before it looks whether it is a zombie.
      return !status().getOrDefault("State", "R").matches("[ZX].*");
    }
  }

  /** Reads a magic link, which never asks the filesystem that it points into. Empty if gone. */
  Optional<HostPath> readLink(String name) throws SystemCallException {
    return readLink(Sys.AT_FDCWD, directory.resolve(name));
  }

  private static Optional<HostPath> readLink(int base, HostPath link) throws SystemCallException {
    try {
      return Optional.of(Fd.readLink(base, link));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENAMETOOLONG)) {
        return Optional.of(TOO_LONG);
      }
      if (hasExited(failure)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** Also empty if it is hidden, so no guard may rest on it. */
  public Optional<HostPath> link(String name) {
    try {
      return readLink(name);
    } catch (SystemCallException hidden) {
      return Optional.empty();
    }
  }

  /** Of a small file, one char for each byte; none on any failure, so no guard may rest on it. */
  List<String> lines(String name) {
    return Fd.linesIn(directory.resolve(name));
  }

  /**
   * One char for each byte. The read can block, and the words can hold secrets: never show them.
   */
  List<String> arguments() {
    return List.of(
        String.join("\n", Fd.linesIn(directory.resolve("cmdline"), 64 << 10)).split("\0", -1));
  }

  public String command() {
    List<String> name = of(pid).lines("comm");
    return name.isEmpty()
        ? "?"
        : Text.inert(Text.decode(String.join("\n", name).getBytes(ISO_8859_1)));
  }

  /** Its cgroup in each hierarchy, to describe it by. */
  public List<HostPath> cgroups() {
    try {
      return readCgroups();
    } catch (SystemCallException unreadable) {
      return List.of();
    }
  }

  /** None if it has exited, or if a path is too long for the kernel to give out. */
  List<HostPath> readCgroups() throws SystemCallException {
    var cgroups = new ArrayList<HostPath>();
    try {
      Lines.forEach(
          directory.resolve("cgroup"),
          line -> {
            int start = line.indexOf(':', line.indexOf(':') + 1) + 1;
            HostPath cgroup = HostPath.ofOctets(line.substring(start));
            if (!cgroups.contains(cgroup)) {
              cgroups.add(cgroup);
            }
          });
    } catch (SystemCallException failure) {
      if (!hasExited(failure) && !failure.is(Errno.ENAMETOOLONG)) {
        throw failure;
      }
    }
    return List.copyOf(cgroups);
  }

  /** All that a trusted process sees. Empty if it has exited. */
  public Optional<MountTable> mountTable() throws IOException {
    try {
      return Optional.of(
          new MountTable(MountTable.rowsIn(directory.resolve("mountinfo"), row -> row)));
    } catch (SystemCallException failure) {
      // EINVAL: it has already let go of its namespace, on the way out.
      if (hasExited(failure) || failure.is(Errno.EINVAL)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  // Written out: generated ones take a command tens of milliseconds to link.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Proc that && pid == that.pid && directory.equals(that.directory);
  }

  @Override
  public int hashCode() {
    return directory.hashCode();
  }
}
