package io.sandsweep.reconcile.plan;

import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Status;
import io.sandsweep.model.Volume;
import io.sandsweep.model.text.StepText;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.reconcile.plan.Plan.Obstacle;
import io.sandsweep.sandbox.Endangered;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides what comes next for one sandbox. Pure: no I/O, and no clock of its own.
 *
 * @param underPressure whether a full disk cuts this sandbox's retention short
 */
public record Planner(
    Sandbox sandbox,
    Verdict verdict,
    Inspection inspection,
    Timers timers,
    Policy policy,
    boolean underPressure,
    Instant now) {
  public static final Duration SHORTEST_RETENTION = Duration.ofMinutes(5);

  /**
   * How long a sandbox must have had no process before its {@link Obstacles} are cleared. A healthy
   * pod has gone by then, and the kubelet still retries every few seconds.
   */
  public static final Duration SETTLING = Duration.ofSeconds(5);

  Plan plan() {
    if (!(verdict instanceof Verdict.Over over)) {
      return new Plan.Idle(new Status.LeftAlone());
    }
    if (inspection instanceof Inspection.Failed failed) {
      return new Plan.Blocked(
          Obstacle.UNREADABLE, new Status.CannotExamine(failed.why()), List.of());
    }
    if (!(inspection instanceof Inspection.Made seen)) {
      return new Plan.Grace(now.plus(graceLeft()));
    }
    Plan next = next(over, seen);
    if (!next.isDue() && !seen.hasTasks()) {
      return next;
    }
    return inUse(over, seen).orElse(graceLeft().isZero() ? next : withinTheGrace(over, seen));
  }

  private Plan withinTheGrace(Verdict.Over over, Inspection.Made seen) {
    List<Step> steps =
        settlingLeft().isZero() ? new Clearing(sandbox, over, seen).steps() : List.of();
    return steps.isEmpty() ? new Plan.Grace(now.plus(graceLeft())) : new Plan.Act(steps);
  }

  /** Whether the step waits only for the sandbox to settle, and not for the grace. */
  public boolean clearsAnObstacle(Step step) {
    return step instanceof Step.DetachTmpfs
        || (verdict instanceof Verdict.Over over
            && inspection instanceof Inspection.Made seen
            && new Clearing(sandbox, over, seen).steps().contains(step));
  }

  /** The steps of every phase that is due, as far as they can be told before the first is taken. */
  public List<Step> forecast() {
    if (!(verdict instanceof Verdict.Over over && inspection instanceof Inspection.Made seen)
        || inUse(over, seen).isPresent()) {
      return List.of();
    }
    var steps = new LinkedHashSet<>(allowedUnmounts(over, seen));
    steps.addAll(new Clearing(sandbox, over, seen).fileSteps());
    if (seen.unmounts().refusals().isEmpty() && over.keptMounts().isEmpty()) {
      steps.addAll(cgroups(seen));
      steps.addAll(files(over, seen).steps());
      if (isRemovalNear() && occupied(seen).isEmpty()) {
        steps.addAll(unpublishes(over));
      }
    }
    return List.copyOf(steps);
  }

  /**
   * Checked before any step. EBUSY does not protect a running container, because the host's unmount
   * succeeds while the container still has its own copy of the mount.
   */
  static Optional<Plan> inUse(Verdict.Over over, Inspection.Made seen) {
    if (seen.hasTasks()) {
      return Optional.of(
          new Plan.Blocked(Obstacle.TASKS, new Status.ProcessesStillRun(), seen.tasks()));
    }
    if (over.running()) {
      return Optional.of(
          new Plan.Blocked(Obstacle.IN_USE, new Status.ReportedRunning(), List.of()));
    }
    if (!seen.users().isEmpty() && seen.users().get(0).how() == HolderKind.UNSEEN) {
      return Optional.of(
          new Plan.Blocked(Obstacle.UNREADABLE, new Status.FilesMayBeInUse(), seen.users()));
    }
    if (!seen.users().isEmpty()) {
      return Optional.of(new Plan.Blocked(Obstacle.IN_USE, new Status.FilesInUse(), seen.users()));
    }
    return Optional.empty();
  }

  /**
   * Mounts, then cgroups, then files; each phase only when a survey shows the one before done. The
   * files that hold up the orchestrator wait for no phase.
   */
  private Plan next(Verdict.Over over, Inspection.Made seen) {
    UnmountOrder unmounts = seen.unmounts();
    List<Step> allowed = allowedUnmounts(over, seen);
    List<Step> urgent = new Clearing(sandbox, over, seen).fileSteps();
    if (!allowed.isEmpty() || !urgent.isEmpty()) {
      return new Plan.Act(Stream.concat(allowed.stream(), urgent.stream()).toList());
    }
    if (!over.keptMounts().isEmpty()) {
      return new Plan.Blocked(Obstacle.KEPT_MOUNT, new Status.InTreeBind(), List.of());
    }
    if (!unmounts.refusals().isEmpty()) {
      HostPath victim = unmounts.refusals().values().iterator().next();
      return new Plan.Blocked(Obstacle.PROPAGATION, new Status.SharedMount(victim), List.of());
    }
    return seen.cgroups().isEmpty() ? files(over, seen) : new Plan.Act(cgroups(seen));
  }

  private List<Step> allowedUnmounts(Verdict.Over over, Inspection.Made seen) {
    boolean early = !over.endangered().isEmpty() && !ordinaryGraceLeft().isZero();
    return seen.unmounts().steps().stream()
        .filter(step -> !over.keeps(step.path()))
        .filter(step -> !early || over.endangered().contains(step.path()))
        .toList();
  }

  private static List<Step> cgroups(Inspection.Made seen) {
    return seen.cgroups().stream().<Step>map(Step.RemoveCgroup::new).toList();
  }

  private Plan files(Verdict.Over over, Inspection.Made seen) {
    var steps = new ArrayList<>(quarantine(over, Fate.RESCUE));
    Plan removal = removal(over, seen);
    // Some drivers delete an unmounted target with all that is in it, so stranded files go first.
    boolean stranded = !steps.isEmpty();
    removal.steps().stream()
        .filter(step -> !(stranded && step instanceof Step.Unpublish))
        .forEach(steps::add);
    return steps.isEmpty() ? removal : new Plan.Act(List.copyOf(steps));
  }

  private Plan removal(Verdict.Over over, Inspection.Made seen) {
    if (sandbox.roots().isEmpty()) {
      return new Plan.Idle(new Status.NothingLeft());
    }
    if (over.listed()) {
      return new Plan.Idle(new Status.DirectoryStillListed());
    }
    Optional<Plan> keptRecord = keptRecord(over);
    if (keptRecord.isPresent() && isOverdueThoughNotRemoved(over)) {
      return keptRecord.get();
    }
    List<Step.Unpublish> unpublishes = unpublishes(over);
    Set<Volume> toAsk =
        unpublishes.stream().map(Step.Unpublish::volume).collect(Collectors.toSet());
    List<Part> kept =
        over.disposal().parts().stream()
            .filter(part -> part.fate() == Fate.KEEP || toAsk.contains(part.volume()))
            .toList();
    var steps = new ArrayList<>(quarantine(over, Fate.QUARANTINE));
    for (HostPath root : sandbox.roots()) {
      List<Part> parts =
          over.disposal().parts().stream()
              .filter(
                  part ->
                      part.path().isWithin(root)
                          && (part.fate() == Fate.DELETE || part.fate() == Fate.PRUNE))
              .filter(part -> kept.stream().noneMatch(keep -> keep.path().isWithin(part.path())))
              .toList();
      if (!parts.isEmpty()) {
        steps.add(new Step.RemoveDirectory(root, parts, whyNow(over)));
      }
    }
    if (steps.isEmpty()) {
      // Last, so that a driver that fails keeps nothing but its own record.
      steps.addAll(unpublishes);
    }
    if (steps.isEmpty() && keptRecord.isPresent()) {
      return retention(over).orElse(keptRecord.get());
    }
    if (steps.isEmpty()) {
      return new Plan.Idle(
          kept.isEmpty() ? new Status.NothingLeft() : new Status.FilesKept(kept.get(0).why()));
    }
    return retention(over).or(() -> occupied(seen)).orElse(new Plan.Act(List.copyOf(steps)));
  }

  private List<Step.Unpublish> unpublishes(Verdict.Over over) {
    return policy.allowance().means().contains(Allowance.Means.UNPUBLISH)
        ? over.disposal().publications().stream()
            .filter(Verdict.Publication::canBeAsked)
            .map(published -> new Step.Unpublish(published.volume(), published.target()))
            .toList()
        : List.of();
  }

  private static Optional<Plan> keptRecord(Verdict.Over over) {
    return over.disposal().publications().stream()
        .flatMap(published -> Stream.ofNullable(published.kept()))
        .findFirst()
        .map(why -> new Plan.Blocked(Obstacle.KEPT_RECORD, new Status.RecordKept(why), List.of()));
  }

  /** A paused retention never ends, so the warning about a kept volume goes by the age instead. */
  private boolean isOverdueThoughNotRemoved(Verdict.Over over) {
    boolean paused = over.disposal().paused() != null && !retentionLeft(over).isZero();
    return (paused || policy.mode() == Mode.OBSERVE)
        && timers.age(now).compareTo(retentionPeriod(over)) >= 0;
  }

  private List<Step> quarantine(Verdict.Over over, Fate fate) {
    var steps = new ArrayList<Step>();
    for (Part part : over.disposal().parts()) {
      if (part.fate() == fate) {
        sandbox
            .rootOf(part.path())
            .ifPresent(root -> steps.add(new Step.MoveToQuarantine(root, part)));
      }
    }
    return steps;
  }

  private Optional<Plan> retention(Verdict.Over over) {
    Duration left = retentionLeft(over);
    if (left.isZero()) {
      return Optional.empty();
    }
    Duration period = retentionPeriod(over);
    String paused =
        policy.mode() == Mode.OBSERVE ? VerdictText.nodeOnlyObserves() : over.disposal().paused();
    return Optional.of(
        paused == null
            ? new Plan.Retention(new Status.InRetention(period, now.plus(left)), now.plus(left))
            : new Plan.Retention(new Status.RetentionPaused(period, paused), null));
  }

  private Optional<Plan> occupied(Inspection.Made seen) {
    Inspection.Occupants occupants = seen.occupants();
    if (occupants == null) {
      return Optional.of(new Plan.Retention(new Status.RetentionOver(), now));
    }
    if (!occupants.holders().isEmpty()) {
      return Optional.of(
          new Plan.Blocked(Obstacle.OCCUPIED, new Status.HeldDirectory(), occupants.holders()));
    }
    return occupants.hidden().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Plan.Blocked(
                Obstacle.UNREADABLE, new Status.DirectoryMayBeHeld(), occupants.hidden()));
  }

  private String whyNow(Verdict.Over over) {
    if (policy.skipTimers()) {
      return StepText.askedForNow();
    }
    return underPressure
        ? StepText.diskPressure()
        : StepText.retentionIsOver(retentionPeriod(over));
  }

  /** Zero while a mount is endangered, though only such mounts are then unmounted. */
  public Duration graceLeft() {
    return endangered().isEmpty() ? ordinaryGraceLeft() : Duration.ZERO;
  }

  Endangered endangered() {
    return verdict instanceof Verdict.Over over ? over.endangered() : Endangered.NONE;
  }

  private Duration ordinaryGraceLeft() {
    return policy.skipTimers()
        ? Duration.ZERO
        : atLeastZero(policy.grace().minus(timers.idle(now)));
  }

  /** How long until its {@link Obstacles} may be cleared. */
  public Duration settlingLeft() {
    return Collections.min(List.of(graceLeft(), atLeastZero(SETTLING.minus(timers.idle(now)))));
  }

  /** Whether only what an inspection finds could still hold up its unmounts. */
  public boolean isUnmountDue() {
    return verdict instanceof Verdict.Over over
        && !over.running()
        && policy.mode() == Mode.CLEAN
        && graceLeft().isZero();
  }

  /** Whether only the guards could still hold up the directory's removal. */
  public boolean isRemovalNear() {
    return verdict instanceof Verdict.Over over
        && !over.listed()
        && !sandbox.roots().isEmpty()
        && retentionLeft(over).isZero();
  }

  private Duration retentionLeft(Verdict.Over over) {
    if (policy.skipTimers()) {
      return Duration.ZERO;
    }
    Duration period = retentionPeriod(over);
    Duration shortened =
        underPressure ? Collections.min(List.of(period, SHORTEST_RETENTION)) : period;
    Duration orchestrators = Duration.between(now, over.disposal().notBefore());
    return atLeastZero(
        Collections.max(List.of(shortened.minus(timers.retained(now)), orchestrators)));
  }

  private Duration retentionPeriod(Verdict.Over over) {
    return policy.retentionOr(over.disposal().retention());
  }

  private static Duration atLeastZero(Duration duration) {
    return duration.isNegative() ? Duration.ZERO : duration;
  }
}
