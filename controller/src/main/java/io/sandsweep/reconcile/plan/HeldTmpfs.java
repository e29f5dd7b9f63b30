package io.sandsweep.reconcile.plan;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Amends a plan by the detach of each tmpfs that the orchestrator made, and that somebody holds.
 * Pure.
 *
 * @param holders by the last search
 * @param busy the mount points that an unmount has found busy, if a search has been made since
 */
public record HeldTmpfs(Planner planner, Map<Mount, List<Holder>> holders, Set<HostPath> busy) {
  public Plan amend(Plan plan) {
    List<Step> detaches =
        plan instanceof Plan.Blocked || !planner.settlingLeft().isZero() ? List.of() : steps();
    if (detaches.isEmpty()) {
      return plan;
    }
    Set<HostPath> detached = detaches.stream().map(Step::path).collect(Collectors.toSet());
    Stream<Step> others = plan.steps().stream().filter(step -> !detached.contains(step.path()));
    return new Plan.Act(Stream.concat(others, detaches.stream()).toList());
  }

  /** Whatever the timers say. */
  public List<Step> steps() {
    if (!(planner.verdict() instanceof Verdict.Over over
        && planner.inspection() instanceof Inspection.Made seen
        && Planner.inUse(over, seen).isEmpty())) {
      return List.of();
    }
    return seen.unmounts().steps().stream()
        .filter(Step.Unmount.class::isInstance)
        .map(step -> ((Step.Unmount) step).mount())
        .filter(mount -> over.obstacles().ownTmpfs().contains(mount.id()))
        .filter(mount -> holders.containsKey(mount) || busy.contains(mount.point()))
        .<Step>map(
            mount ->
                new Step.DetachTmpfs(mount, Holder.firstOf(holders.getOrDefault(mount, List.of()))))
        .toList();
  }
}
