package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Finds tasks by the cgroups that each process names for itself, which procfs shows even of one
 * whose links are hidden. It goes along with a reading of the {@link Namespaces}.
 */
public final class TaskSearch {
  /** Reads nothing. */
  public static final TaskSearch NONE = new TaskSearch(cgroup -> Optional.empty(), 0);

  private final Function<HostPath, Optional<String>> ownerOf;
  private final int limit;
  private final Map<String, List<Holder>> tasks = new HashMap<>();

  /** Up to {@code limit} for each owner that {@code ownerOf}, on any thread, gives for a cgroup. */
  public TaskSearch(Function<HostPath, Optional<String>> ownerOf, int limit) {
    this.ownerOf = ownerOf;
    this.limit = limit;
  }

  public List<Holder> of(String owner) {
    return tasks.getOrDefault(owner, List.of());
  }

  /** On any thread. Empty if the process has exited. */
  Optional<List<String>> ownersOf(Proc process) throws SystemCallException {
    if (limit == 0) {
      return Optional.of(List.of());
    }
    List<HostPath> cgroups = process.readCgroups();
    var owners = new ArrayList<String>();
    for (HostPath cgroup : cgroups) {
      ownerOf.apply(cgroup).filter(owner -> !owners.contains(owner)).ifPresent(owners::add);
    }
    return cgroups.isEmpty() ? Optional.empty() : Optional.of(owners);
  }

  void add(Proc process, List<String> owners) {
    for (String owner : owners) {
      List<Holder> found = tasks.computeIfAbsent(owner, key -> new ArrayList<>());
      if (found.size() < limit) {
        found.add(Holder.of(process, HolderKind.TASK, HostPath.DOT));
      }
    }
  }
}
