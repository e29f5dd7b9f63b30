package io.sandsweep.linux.proc;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.model.HolderDetail.TaskState;
import io.sandsweep.model.HolderDetail.TaskState.Condition;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Reads the processes in cgroups, each with its {@link TaskState}. A frozen task and one that waits
 * for a disk are both in state D, so only its cgroup tells them apart.
 */
public final class Tasks {
  private static final int MAX_THREADS = 4096;
  private static final long SIGKILL_BIT = 1L << 8;

  private Tasks() {}

  /** Up to {@code limit} of the processes in one workload's cgroups, the worst off first. */
  public static List<Holder> in(List<Cgroup> hierarchies, int limit) throws IOException {
    var places = new LinkedHashMap<Integer, HostPath>();
    var frozen = new HashMap<Integer, Boolean>();
    for (Cgroup cgroup : hierarchies.stream().flatMap(Cgroup::leavesFirst).toList()) {
      boolean isFrozen = !cgroup.processes().isEmpty() && isFrozen(cgroup.path());
      for (int pid : cgroup.processes()) {
        if (places.size() < limit || places.containsKey(pid)) {
          places.putIfAbsent(pid, cgroup.path().name());
          frozen.merge(pid, isFrozen, Boolean::logicalOr);
        }
      }
    }
    var tasks = new ArrayList<Holder>();
    for (var place : places.entrySet()) {
      Proc process = Proc.of(place.getKey());
      tasks.add(withState(process, place.getValue(), frozen.getOrDefault(process.pid(), false)));
    }
    tasks.sort(
        Comparator.comparing(
            task -> task.detail() instanceof TaskState state ? state.condition() : null,
            Comparator.nullsLast(Comparator.<Condition>naturalOrder())));
    return List.copyOf(tasks);
  }

  /** Both files also show a freeze that comes from an ancestor. */
  static boolean isFrozen(HostPath cgroup) {
    return Fd.linesIn(cgroup.resolve("freezer.state")).contains("FROZEN")
        || Fd.linesIn(cgroup.resolve("cgroup.events")).contains("frozen 1");
  }

  static Holder withState(Proc process, HostPath place, boolean frozen) throws IOException {
    Holder task = Holder.of(process, HolderKind.TASK, place);
    for (Proc thread : process.threads().stream().limit(MAX_THREADS).toList()) {
      Map<String, String> status = thread.status();
      String state = status.getOrDefault("State", "X").substring(0, 1);
      if (state.equals("D") || (frozen && !state.equals("Z") && !state.equals("X"))) {
        Condition condition =
            frozen ? Condition.FROZEN : isDying(status) ? Condition.UNKILLABLE : Condition.BLOCKED;
        return task.with(new TaskState(condition, thread.thread(), state, waitChannel(thread)));
      }
    }
    return task;
  }

  private static boolean isDying(Map<String, String> status) {
    // A thread that is past the signal, and blocked in closing its files, has no memory left.
    return !status.containsKey("VmSize")
        || Stream.of("SigPnd", "ShdPnd")
            .map(status::get)
            .filter(Objects::nonNull)
            .anyMatch(mask -> (Long.parseUnsignedLong(mask, 16) & SIGKILL_BIT) != 0);
  }

  private static String waitChannel(Proc thread) throws IOException {
    return AbandonableReads.one(
            "wchan of " + thread.thread(),
            key -> String.join("", Fd.linesIn(thread.directory().resolve("wchan"))))
        .filter(name -> !name.equals("0"))
        .map(Text::inert)
        .orElse("");
  }
}
