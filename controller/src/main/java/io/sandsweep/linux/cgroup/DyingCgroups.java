package io.sandsweep.linux.cgroup;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.util.ArrayDeque;
import java.util.List;

/**
 * Cgroups that were removed and that the kernel still keeps, mostly for pages charged to them.
 *
 * @param visible those that have not been removed
 */
public record DyingCgroups(long dying, long visible) {
  public static final DyingCgroups NONE = new DyingCgroups(0, 0);

  /** Below this many in all, cgroup v1's tree is not worth a walk. */
  private static final long FEW = 1000;

  private static final long TIMES_THE_VISIBLE = 5;

  public boolean areTooMany() {
    return dying >= FEW && dying >= TIMES_THE_VISIBLE * visible;
  }

  /** In whichever hierarchy under {@code root} has the most. */
  public static DyingCgroups under(HostPath root) throws SystemCallException {
    return in(Cgroup.hierarchies(root), HostPath.of("/proc/cgroups"));
  }

  public static DyingCgroups in(List<HostPath> hierarchies, HostPath controllers)
      throws SystemCallException {
    DyingCgroups most = NONE;
    for (HostPath hierarchy : hierarchies) {
      DyingCgroups here =
          isWholeV1Memory(hierarchy) ? inV1(hierarchy, controllers) : inV2(hierarchy);
      most = here.dying > most.dying ? here : most;
    }
    return most;
  }

  private static DyingCgroups inV2(HostPath hierarchy) {
    List<String> stat = Fd.linesIn(hierarchy.resolve("cgroup.stat"));
    return new DyingCgroups(
        column(stat, "nr_dying_descendants", 1), column(stat, "nr_descendants", 1));
  }

  /** Only a hierarchy's root has the second file. */
  private static boolean isWholeV1Memory(HostPath hierarchy) {
    return !Fd.linesIn(hierarchy.resolve("memory.limit_in_bytes")).isEmpty()
        && !Fd.linesIn(hierarchy.resolve("cgroup.sane_behavior")).isEmpty();
  }

  /** Version 1 counts the living and the dying together. */
  private static DyingCgroups inV1(HostPath hierarchy, HostPath controllers)
      throws SystemCallException {
    long all = column(Fd.linesIn(controllers), "memory", 2);
    if (all < FEW) {
      return NONE;
    }
    long visible = 0;
    for (var pending = new ArrayDeque<>(List.of(hierarchy)); !pending.isEmpty(); visible++) {
      pending.addAll(Cgroup.childrenOf(pending.pop()));
    }
    return new DyingCgroups(Math.max(0, all - visible), visible);
  }

  private static long column(List<String> rows, String name, int index) {
    return rows.stream()
        .map(row -> row.split("\\s+", -1))
        .filter(fields -> fields.length > index && fields[0].equals(name))
        .mapToLong(fields -> Long.parseLong(fields[index]))
        .sum();
  }
}
