package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Finds the {@link Supervisor}s that do not do their work.
 *
 * @param cgroupRoot where to look whether their cgroups are frozen
 */
public record Stalls(MountTable table, HostPath cgroupRoot) {
  /** A working process waits for a disk, or leaves a child unreaped, for much less than this. */
  private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

  /**
   * It is stopped by a signal, is frozen, waits in the kernel, or does not reap a child.
   *
   * @param task has a state if it is frozen or waits in the kernel
   */
  public record Stall(Supervisor supervisor, Holder task, boolean isStopped) {}

  /** Takes a second if one of them seems to hang. */
  public List<Stall> among(Collection<Supervisor> supervisors) throws IOException {
    var stalls = new ArrayList<Stall>();
    for (Supervisor supervisor : supervisors) {
      look(supervisor).ifPresent(stalls::add);
    }
    if (stalls.stream().allMatch(Stall::isStopped)) {
      return stalls;
    }
    try {
      Thread.sleep(BETWEEN_LOOKS.toMillis());
    } catch (InterruptedException interrupted) {
      throw new InterruptedIOException();
    }
    var lasting = new ArrayList<Stall>();
    for (Stall stall : stalls) {
      look(stall.supervisor).filter(stall::equals).ifPresent(lasting::add);
    }
    return lasting;
  }

  private Optional<Stall> look(Supervisor supervisor) throws IOException {
    Proc process = Proc.of(supervisor.pid());
    Holder task = Tasks.withState(process, HostPath.DOT, isFrozen(process));
    boolean isStopped = process.status().getOrDefault("State", "").startsWith("T");
    boolean hangs =
        task.detail() != null
            || supervisor.zombies().stream()
                .anyMatch(it -> Supervisor.isZombie(Proc.of(it).status()));
    return isStopped || hangs
        ? Optional.of(new Stall(supervisor, task, isStopped))
        : Optional.empty();
  }

  private boolean isFrozen(Proc process) {
    List<HostPath> cgroups = process.cgroups();
    return table.mounts().stream()
        .filter(mount -> mount.type().startsWith("cgroup"))
        .flatMap(
            mount ->
                cgroups.stream()
                    .filter(cgroup -> cgroup.isWithin(mount.source().path()))
                    .map(cgroup -> mount.point().resolve(cgroup.relativeTo(mount.source().path()))))
        .filter(directory -> directory.isWithin(cgroupRoot) && Tasks.isFrozen(directory))
        // On cgroup v1 the path may be the one that it has in another hierarchy.
        .anyMatch(
            directory ->
                Fd.linesIn(directory.resolve("cgroup.procs"))
                    .contains(Integer.toString(process.pid())));
  }
}
