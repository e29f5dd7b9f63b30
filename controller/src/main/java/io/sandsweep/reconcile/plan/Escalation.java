package io.sandsweep.reconcile.plan;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.model.Status;
import io.sandsweep.reconcile.plan.Allowance.Means;
import io.sandsweep.reconcile.plan.Plan.Obstacle;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Amends the {@link Planner}'s plan by what earlier attempts have met. It avoids a mount whose call
 * hangs, waits for a detached mount, and takes a harsher step where a gentle one has failed. Pure.
 *
 * @param failures the last attempt's
 * @param hung steps whose call has not returned
 * @param spent escalations that have been taken, and that it is no use repeating
 */
public record Escalation(
    Planner planner, List<Outcome.Failed> failures, List<Step.OnMount> hung, List<Step> spent) {

  public Plan plan() {
    Plan gentle = planner.plan();
    if (!(planner.verdict() instanceof Verdict.Over
            && planner.inspection() instanceof Inspection.Made seen)
        || gentle instanceof Plan.Grace) {
      return gentle;
    }
    if (mustCover(gentle)) {
      return new Plan.Act(
          planner.endangered().exposed().stream().<Step>map(Step.Cover::new).toList());
    }
    if (gentle instanceof Plan.Blocked blocked) {
      return switch (blocked.obstacle()) {
        case TASKS -> kill(seen).orElse(gentle);
        case KEPT_RECORD -> lingering(seen).orElse(gentle);
        default -> gentle;
      };
    }
    if (seen.unmounts().steps().isEmpty()) {
      return seen.cgroups().isEmpty() ? lingering(seen).orElse(failedCallsLast(gentle)) : gentle;
    }
    for (Mount target : targets(seen)) {
      Optional<Plan> harsher = force(target, seen).or(() -> detach(target, seen));
      if (harsher.isPresent()) {
        return harsher.get();
      }
    }
    List<Step> free = clearOfHungCalls(gentle.steps());
    return free.isEmpty() ? lingering(seen).orElse(gentle) : new Plan.Act(free);
  }

  /**
   * Whether an endangered mount has to stay: a guard keeps it, or there is no room to record its
   * unmount.
   */
  private boolean mustCover(Plan gentle) {
    boolean isGuarded = gentle instanceof Plan.Blocked && !planner.endangered().exposed().isEmpty();
    return hung.isEmpty() && (isGuarded || coversForLackOfRoom(planner.verdict(), failures));
  }

  /** Whether these failures met a full disk, and a cover is the way round that. */
  public static boolean coversForLackOfRoom(Verdict verdict, List<Outcome.Failed> failures) {
    return verdict instanceof Verdict.Over over
        && !over.endangered().exposed().isEmpty()
        && failures.stream()
            .anyMatch(it -> it.errno().equals(Errno.ENOSPC) && it.action() != Action.COVER);
  }

  /** The permit expires while a driver hangs, so the volumes whose calls failed are tried last. */
  private Plan failedCallsLast(Plan plan) {
    if (plan.steps().isEmpty() || !(plan.steps().get(0) instanceof Step.Unpublish)) {
      return plan;
    }
    List<HostPath> failed = failures.stream().map(Outcome::path).toList();
    return new Plan.Act(
        plan.steps().stream()
            .sorted(Comparator.comparing(step -> failed.indexOf(step.path())))
            .toList());
  }

  /** How long until what is allowed may be done. Empty if nothing is allowed. */
  public Optional<Duration> left() {
    Policy policy = planner.policy();
    Duration left = policy.allowance().after().minus(planner.timers().age(planner.now()));
    return policy.allowance().means().isEmpty()
        ? Optional.empty()
        : Optional.of(policy.skipTimers() || left.isNegative() ? Duration.ZERO : left);
  }

  /** Whether any escalation may be taken now. */
  public boolean isRipe() {
    return isAllowanceRipe() || !planner.endangered().isEmpty();
  }

  private boolean isAllowanceRipe() {
    // By its age: the grace of a sandbox that is in use never runs out, and a kill is for those.
    Policy policy = planner.policy();
    return left().filter(Duration::isZero).isPresent()
        && (policy.skipTimers()
            || planner.timers().age(planner.now()).compareTo(policy.grace()) >= 0);
  }

  /** Why a forced unmount is not tried, though it is allowed and the ordinary one has failed. */
  public Optional<ForceRefusal> refusal() {
    if (!may(Means.FORCE) || !(planner.inspection() instanceof Inspection.Made seen)) {
      return Optional.empty();
    }
    for (Mount target : targets(seen)) {
      String device = target.source().device();
      if (seen.sharing().sharing().get(device) instanceof MountSharing.Shared shared) {
        return Optional.of(shared.refusal());
      }
    }
    return Optional.empty();
  }

  private boolean may(Means means) {
    return planner.policy().allowance().means().contains(means) && isAllowanceRipe();
  }

  /** A process that has outlived one SIGKILL would outlive the next. */
  private Optional<Plan> kill(Inspection.Made seen) {
    List<Cgroup> populated = seen.cgroups().stream().filter(Cgroup::populated).toList();
    var kill = new Step.Kill(populated);
    boolean futile =
        spent.stream()
            .anyMatch(
                step -> step instanceof Step.Kill last && last.pids().containsAll(kill.pids()));
    return may(Means.KILL) && !populated.isEmpty() && !futile
        ? Optional.of(new Plan.Act(List.of(kill)))
        : Optional.empty();
  }

  private Optional<Plan> force(Mount target, Inspection.Made seen) {
    boolean alone =
        seen.sharing().sharing().get(target.source().device()) instanceof MountSharing.Alone;
    return may(Means.FORCE) && target.hasServer() && alone && !wasTried(Action.FORCE, target)
        ? Optional.of(shielded(new Step.Force(target), List.of(target), seen))
        : Optional.empty();
  }

  private Optional<Plan> detach(Mount target, Inspection.Made seen) {
    // Once its bind is detached, nothing ties a loop device to its sandbox any more.
    boolean locked =
        seen.unmounts().steps().stream()
            .anyMatch(
                step -> step instanceof Step.DetachLoop && step.path().equals(target.point()));
    boolean endangered = planner.endangered().contains(target.point());
    if (!(endangered || may(Means.LAZY)) || locked || wasTried(Action.LAZY, target)) {
      return Optional.empty();
    }
    List<Mount> tree = treeOf(target, seen);
    List<Integer> ids =
        tree.stream()
            .flatMap(
                mount ->
                    seen.sharing().copies().getOrDefault(mount.id(), List.of(mount.id())).stream())
            .distinct()
            .toList();
    return Optional.of(shielded(new Step.Detach(target, ids, endangered), tree, seen));
  }

  private boolean wasTried(Action action, Mount target) {
    return Stream.concat(spent.stream(), hung.stream())
        .anyMatch(
            step -> step.action() == action && step instanceof Step.OnMount on && on.is(target));
  }

  /**
   * It propagates as the unmount of every mount in {@code tree} would, so it needs the isolation
   * that those do. The top's is recursive, and stands for any below it, which may be out of reach.
   */
  private static Plan shielded(Step.OnMount step, List<Mount> tree, Inspection.Made seen) {
    Set<Integer> inside = tree.stream().map(Mount::id).collect(Collectors.toSet());
    var isolations = new LinkedHashMap<Mount, Step>();
    for (Step each : seen.unmounts().steps()) {
      if (each instanceof Step.Isolate isolate) {
        if (inside.contains(isolate.mount().id())) {
          isolations.putIfAbsent(step.mount(), new Step.Isolate(step.mount(), isolate.spared()));
        } else if (isBelow(step.path(), isolate.path())) {
          isolations.put(isolate.mount(), isolate);
        }
      }
    }
    return new Plan.Act(Stream.concat(isolations.values().stream(), Stream.of(step)).toList());
  }

  /** The mounts that stand in the way: one that is busy, or the outermost on a path that fails. */
  private List<Mount> targets(Inspection.Made seen) {
    if (!isRipe() || (failures.isEmpty() && hung.isEmpty())) {
      return List.of();
    }
    List<Mount> mounts = mountsOf(seen);
    var onTop = new LinkedHashMap<HostPath, Mount>();
    mounts.forEach(mount -> onTop.putIfAbsent(mount.point(), mount));
    var targets = new ArrayList<Mount>();
    for (Step.OnMount call : hung) {
      // A call whose mount has left the table is only writing, and is left to finish.
      if (mounts.stream().anyMatch(call::is)) {
        outermost(call.path(), onTop).ifPresent(targets::add);
      }
    }
    for (Outcome.Failed failure : failures) {
      if (failure.action() == Action.UNMOUNT && onTop.containsKey(failure.path())) {
        (failure.errno().equals(Errno.EBUSY)
                ? Optional.ofNullable(onTop.get(failure.path()))
                : outermost(failure.path(), onTop))
            .ifPresent(targets::add);
      }
    }
    return targets;
  }

  /** The first mount with a server on the way to a path, or else the mount at its end. */
  private static Optional<Mount> outermost(HostPath path, Map<HostPath, Mount> onTop) {
    return onTop.values().stream()
        .filter(mount -> mount.hasServer() && path.isWithin(mount.point()))
        .min(Comparator.comparing(Mount::point))
        .or(() -> Optional.ofNullable(onTop.get(path)));
  }

  /** Those that may be unmounted, children first. */
  private static List<Mount> mountsOf(Inspection.Made seen) {
    return seen.unmounts().steps().stream()
        .filter(Step.Unmount.class::isInstance)
        .map(step -> ((Step.Unmount) step).mount())
        .toList();
  }

  private static List<Mount> treeOf(Mount top, Inspection.Made seen) {
    List<Mount> mounts = mountsOf(seen);
    var tree = new ArrayList<>(List.of(top));
    var ids = new HashSet<>(List.of(top.id()));
    for (int i = mounts.size() - 1; i >= 0; i--) {
      if (ids.contains(mounts.get(i).parentId()) && ids.add(mounts.get(i).id())) {
        tree.add(mounts.get(i));
      }
    }
    return tree;
  }

  /** One call in flight for each mount, and for each server, through whichever view of it. */
  private List<Step> clearOfHungCalls(List<Step> steps) {
    if (hung.isEmpty()) {
      return steps;
    }
    List<Mount> mounts =
        Stream.concat(steps.stream(), hung.stream())
            .filter(Step.OnMount.class::isInstance)
            .map(step -> ((Step.OnMount) step).mount())
            .toList();
    Set<HostPath> barred = hung.stream().map(Step::path).collect(Collectors.toSet());
    Set<String> silent =
        mounts.stream()
            .filter(Mount::hasServer)
            .filter(mount -> barred.stream().anyMatch(path -> path.isWithin(mount.point())))
            .map(mount -> mount.source().device())
            .collect(Collectors.toSet());
    List<HostPath> paths =
        Stream.concat(
                barred.stream(),
                mounts.stream()
                    .filter(mount -> silent.contains(mount.source().device()))
                    .map(Mount::point))
            .distinct()
            .toList();
    // An isolation goes with everything below it, which would be unsafe without.
    List<HostPath> exposed =
        steps.stream()
            .filter(step -> step instanceof Step.Isolate && touches(step, paths))
            .map(Step::path)
            .toList();
    return steps.stream()
        .filter(step -> !touches(step, paths) && exposed.stream().noneMatch(step.path()::isWithin))
        .toList();
  }

  private static boolean touches(Step step, List<HostPath> paths) {
    return paths.stream()
        .anyMatch(path -> step.path().isWithin(path) || path.isWithin(step.path()));
  }

  /** A detached mount that is still in use, or a call that hangs: the teardown waits for both. */
  private Optional<Plan> lingering(Inspection.Made seen) {
    List<MountSharing.Unreleased> unreleased = seen.sharing().unreleased();
    if (!unreleased.isEmpty()) {
      return Optional.of(
          new Plan.Blocked(
              Obstacle.UNRELEASED,
              new Status.DetachedInUse(unreleased.get(0).mount().path()),
              unreleased.stream().flatMap(each -> each.holders().stream()).toList()));
    }
    return hung.stream()
        .findFirst()
        .map(
            call ->
                new Plan.Blocked(
                    Obstacle.HUNG, new Status.StepHangs(call.action(), call.path()), List.of()));
  }

  private static boolean isBelow(HostPath path, HostPath ancestor) {
    return path.isWithin(ancestor) && !path.equals(ancestor);
  }
}
