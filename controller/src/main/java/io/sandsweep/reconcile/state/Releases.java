package io.sandsweep.reconcile.state;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.reconcile.plan.Plan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Says when trying again is of no use, because a holder is known and the kernel will tell when it
 * lets go. Pure.
 */
final class Releases {
  private Releases() {}

  /** Whether all that is in its way is being watched. */
  static boolean isHeld(SandboxState state, Now now) {
    Holders holders = state.holders();
    if (holders.wakes().areSpent() || state.escalation(now.time()).isRipe()) {
      return false;
    }
    if (state.plan() instanceof Plan.Blocked blocked) {
      return anyWatched(blocked.holders());
    }
    var held =
        state.mounts().stream()
            .filter(mount -> anyWatched(holders.of(mount)))
            .map(Mount::point)
            .collect(Collectors.toSet());
    return holders.foundAt().isPresent()
        && state.history().isBusy()
        && state.history().failures().stream()
            .allMatch(
                failure ->
                    failure.action() == Action.UNMOUNT
                        && failure.errno().equals(Errno.EBUSY)
                        && held.contains(failure.path()));
  }

  /** The state without these holders. Empty if one was the last of a mount or of a guard. */
  static Optional<SandboxState> stillHeld(SandboxState state, Set<Holder> released) {
    if (state.plan() instanceof Plan.Blocked blocked) {
      List<Holder> left = without(blocked.holders(), released);
      var plan = new Plan.Blocked(blocked.obstacle(), blocked.status(), left);
      return Optional.of(state.with(state.assessment().with(plan))).filter(it -> anyWatched(left));
    }
    Holders holders = state.holders();
    var byMount = new LinkedHashMap<>(holders.byMount());
    byMount.replaceAll((mount, all) -> without(all, released));
    List<Mount> changed =
        byMount.keySet().stream().filter(it -> !holders.of(it).equals(byMount.get(it))).toList();
    Holders left = holders.with(byMount);
    return !changed.isEmpty() && changed.stream().allMatch(mount -> anyWatched(left.of(mount)))
        ? Optional.of(state.with(left))
        : Optional.empty();
  }

  private static List<Holder> without(List<Holder> holders, Set<Holder> released) {
    return holders.stream().filter(holder -> !released.contains(holder)).toList();
  }

  private static boolean anyWatched(List<Holder> holders) {
    return holders.stream().anyMatch(Holder::isWatchable);
  }
}
