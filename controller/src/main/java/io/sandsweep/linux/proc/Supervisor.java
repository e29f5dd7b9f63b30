package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A process that starts a workload and waits for it, such as a shim or an executor. Only advice
 * rests on this, and no guard.
 *
 * @param children the first few that are alive
 * @param zombies the first few that have exited, and that it has not reaped
 */
public record Supervisor(
    int pid, boolean runsAsRoot, List<Integer> children, List<Integer> zombies) {
  private static final int CHILDREN_KEPT = 8;

  /** How it was started. The arguments can hold secrets: never show them. */
  public record Launch(List<String> arguments, HostPath workingDirectory) {
    /** The word after this one. */
    public Optional<String> valueOf(String option) {
      return arguments.stream().dropWhile(word -> !word.equals(option)).skip(1).findFirst();
    }

    /** Empty unless its working directory has been removed. */
    public Optional<HostPath> removedDirectory() {
      return Optional.of(workingDirectory)
          .filter(HostPath::isMarkedDeleted)
          .map(it -> HostPath.parse(it.toString().replaceFirst(" \\(deleted\\)$", "")));
    }
  }

  /**
   * Those with such a name, at the cost of one small read for each process. A workload or a nested
   * cluster can use any name, so only the node's own pid namespace counts.
   */
  public static List<Supervisor> named(Pattern name) throws SystemCallException {
    int[] pids = Proc.pids().stream().toArray();
    int[] parents = new int[pids.length];
    var exited = new BitSet();
    var found = new LinkedHashMap<Integer, Supervisor>();
    for (int i = 0; i < pids.length; i++) {
      Map<String, String> status = Proc.of(pids[i]).status();
      parents[i] = Integer.parseInt(status.getOrDefault("PPid", "0"));
      exited.set(i, isZombie(status));
      if (name.matcher(status.getOrDefault("Name", "")).matches()
          && !exited.get(i)
          && !status.getOrDefault("NSpid", "").contains("\t")) {
        boolean isRoot = status.getOrDefault("Uid", "").startsWith("0\t");
        found.put(pids[i], new Supervisor(pids[i], isRoot, new ArrayList<>(), new ArrayList<>()));
      }
    }
    for (int i = 0; i < pids.length; i++) {
      Supervisor parent = found.get(parents[i]);
      if (parent != null) {
        List<Integer> kept = exited.get(i) ? parent.zombies : parent.children;
        if (kept.size() < CHILDREN_KEPT) {
          kept.add(pids[i]);
        }
      }
    }
    return List.copyOf(found.values());
  }

  /** A process whose first thread has exited cannot be reaped while it has others. */
  static boolean isZombie(Map<String, String> status) {
    return status.getOrDefault("State", "").startsWith("Z") && "1".equals(status.get("Threads"));
  }

  /** In the same order, without those that have exited or whose reads block. */
  public static Map<Supervisor, Launch> launchesOf(List<Supervisor> all) throws IOException {
    Map<Supervisor, Optional<Launch>> read =
        AbandonableReads.each(all, it -> "command line of " + it.pid, Supervisor::launch);
    var launches = new LinkedHashMap<Supervisor, Launch>();
    all.forEach(
        it -> read.getOrDefault(it, Optional.empty()).ifPresent(how -> launches.put(it, how)));
    return launches;
  }

  private Optional<Launch> launch() {
    Proc process = Proc.of(pid);
    return process.link("cwd").map(directory -> new Launch(process.arguments(), directory));
  }

  /** Itself, and then its living children. */
  public List<Holder> tasks() {
    return Stream.concat(Stream.of(pid), children.stream())
        .map(each -> Holder.of(Proc.of(each), HolderKind.TASK, HostPath.DOT))
        .toList();
  }

  /** Its own cgroups, and then its children's. */
  public List<HostPath> cgroups() {
    return Stream.of(List.of(pid), children, zombies)
        .flatMap(List::stream)
        .flatMap(each -> Proc.of(each).cgroups().stream())
        .toList();
  }
}
