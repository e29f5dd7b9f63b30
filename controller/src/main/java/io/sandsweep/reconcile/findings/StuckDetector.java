package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.Filesystem;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Place;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Obstacles;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads from a sandbox's own state why it does not go. Pure. */
public record StuckDetector(Layout layout) {
  private static final int HELD_MOUNTS_NAMED = 3;

  static boolean isLate(SandboxState state, Instant now) {
    return state.isStuck(now)
        || (state.isOver() && state.history().hardFailure().isPresent())
        || (pauseOf(state).isPresent()
            && state.timers().age(now).compareTo(state.terms().stuckAfter()) >= 0);
  }

  /** Why its directory's retention does not count. If there is a reason, time will make it late. */
  public static Optional<String> pauseOf(SandboxState state) {
    return state.verdict() instanceof Verdict.Over over && state.plan() instanceof Plan.Retention
        ? Optional.ofNullable(over.disposal().paused())
        : Optional.empty();
  }

  /** Empty while that is being found out. */
  Optional<List<Symptom>> symptomsOf(SandboxState state, Mode mode) {
    if (!(state.verdict() instanceof Verdict.Over over)) {
      return Optional.of(
          state.node().isKept() && !state.mounts().isEmpty()
              ? List.of(Symptom.of(new PodCause.Kept(), rootOf(state)))
              : List.of());
    }
    Optional<Symptom> failure = state.history().hardFailure().map(it -> failed(state, it));
    if (failure.isPresent()) {
      return Optional.of(List.of(failure.get()));
    }
    if (!state.assessment().isCurrent()
        || state.assessment().inspection() instanceof Inspection.NotMade) {
      return Optional.empty();
    }
    Optional<Symptom> certain =
        lingering(state)
            .or(
                () ->
                    state.plan() instanceof Plan.Blocked blocked
                        ? blocked(state, over, blocked)
                        : Optional.empty())
            .or(
                () ->
                    pauseOf(state)
                        .map(
                            why ->
                                Symptom.of(new TeardownCause.RemovalPaused(why), rootOf(state))));
    if (certain.isPresent()) {
      return Optional.of(List.of(certain.get()));
    }
    if (state.isAboutToBeTried() || (!state.mounts().isEmpty() && holdersAreUnknown(state))) {
      return Optional.empty();
    }
    return Optional.of(leftovers(state, mode));
  }

  /** What the last survey and the last search show, however old they are. */
  List<Symptom> leftovers(SandboxState state, Mode mode) {
    return state.mounts().isEmpty() ? cgroups(state, mode) : mounts(state, mode);
  }

  /** A holder may have left just before the search, so only a try since then shows a hidden one. */
  private static boolean holdersAreUnknown(SandboxState state) {
    return state.holders().foundAt().isEmpty()
        || (state.history().isBusy()
            && state.holders().byMount().isEmpty()
            && !state.holders().triedSince());
  }

  private Symptom failed(SandboxState state, Outcome.Failed failure) {
    boolean crossesFilesystems =
        failure.action() == Action.QUARANTINE && failure.errno().equals(Errno.EXDEV);
    return at(
        state,
        failure.path(),
        new TeardownCause.StepFailed(failure.action(), failure.message(), crossesFilesystems));
  }

  /** A detached mount that lives on, or else a call that has not returned. */
  private Optional<Symptom> lingering(SandboxState state) {
    return state.assessment().unreleased().stream()
        .findFirst()
        .map(
            held ->
                at(state, HostPath.parse(held.mount().path()), new TeardownCause.DetachedInUse())
                    .heldBy(held.holders()))
        .or(() -> state.history().hungSteps().stream().findFirst().map(call -> hung(state, call)));
  }

  private Symptom hung(SandboxState state, Step.OnMount call) {
    List<Filesystem> onTheWay =
        Stream.concat(state.mounts().stream(), Stream.of(call.mount()))
            .filter(mount -> call.path().isWithin(mount.point()))
            .map(Mount::filesystem)
            .distinct()
            .toList();
    return at(
        state,
        call.path(),
        new TeardownCause.UnmountHangs(onTheWay, state.mounts().stream().anyMatch(call::is)));
  }

  private Optional<Symptom> blocked(SandboxState state, Verdict.Over over, Plan.Blocked blocked) {
    List<Holder> holders = blocked.holders();
    return switch (blocked.obstacle()) {
      case TASKS -> Optional.of(tasks(state, holders));
      case IN_USE ->
          Optional.of(
              holders.isEmpty()
                  ? Symptom.of(new ContainerCause.ReportedRunning(), rootOf(state))
                  : atFirstLeftover(state, TeardownCause.FilesInUse::new).heldBy(holders));
      case UNREADABLE -> {
        String error =
            state.assessment().inspection() instanceof Inspection.Failed failed
                ? failed.why()
                : null;
        yield Optional.of(
            atFirstLeftover(state, left -> new TeardownCause.CannotExamine(left, error))
                .heldBy(holders));
      }
      case OCCUPIED ->
          Optional.of(Symptom.of(new TeardownCause.HeldDirectory(), rootOf(state)).heldBy(holders));
      case PROPAGATION -> sharedMount(state);
      case KEPT_MOUNT ->
          over.keptMounts().stream()
              .sorted()
              .findFirst()
              .map(point -> at(state, point, new TeardownCause.InTreeBind()));
      case KEPT_RECORD ->
          over.disposal().publications().stream()
              .flatMap(it -> Stream.ofNullable(it.kept()))
              .findFirst()
              .map(kept -> Symptom.of(kept, Place.of(kept.volume(), rootOf(state))));
      case HUNG, UNRELEASED -> Optional.empty();
    };
  }

  private Symptom tasks(SandboxState state, List<Holder> tasks) {
    HostPath cgroup = state.sandbox().cgroups().stream().findFirst().orElse(rootOf(state));
    // A task that is merely blocked may be a busy one, seen in the middle of a write.
    List<Holder> helpless =
        tasks.stream()
            .filter(
                it ->
                    it.detail() instanceof HolderDetail.TaskState seen
                        && seen.condition() != HolderDetail.TaskState.Condition.BLOCKED)
            .toList();
    return helpless.isEmpty()
        ? Symptom.of(new ContainerCause.ProcessesStillRun(), cgroup).heldBy(tasks)
        : Symptom.of(new ContainerCause.TaskCannotEnd(), cgroup).heldBy(helpless);
  }

  private Optional<Symptom> sharedMount(SandboxState state) {
    return state.assessment().inspection() instanceof Inspection.Made seen
        ? seen.unmounts().refusals().entrySet().stream()
            .findFirst()
            .map(it -> at(state, it.getKey().point(), new TeardownCause.SharedMount(it.getValue())))
        : Optional.empty();
  }

  private List<Symptom> mounts(SandboxState state, Mode mode) {
    var sources = new HashSet<Location>();
    // A private copy does not keep the host from unmounting, so it is not the obstacle yet.
    List<Symptom> held =
        state.mounts().stream()
            .filter(
                mount -> state.holders().of(mount).stream().anyMatch(it -> it.how().makesBusy()))
            .filter(mount -> sources.add(mount.source()))
            .limit(HELD_MOUNTS_NAMED)
            .map(
                mount ->
                    at(state, mount.point(), new TeardownCause.HeldMount())
                        .heldBy(
                            state.holders().of(mount).stream()
                                .filter(it -> it.how().makesBusy())
                                .toList()))
            .toList();
    if (!held.isEmpty()) {
      return held;
    }
    if (state.history().isBusy()) {
      return List.of(
          at(state, state.history().failures().get(0).path(), new TeardownCause.BusyMount()));
    }
    Optional<Mount> foreign =
        state.mounts().stream()
            .filter(it -> obstaclesOf(state).foreignMounts().contains(it.id()))
            .findFirst();
    // A volume matters more than a token.
    Mount left =
        state.mounts().stream()
            .min(Comparator.comparing(it -> it.type().equals("tmpfs")))
            .orElseThrow();
    return List.of(
        foreign.isPresent()
            ? at(state, foreign.get().point(), new TeardownCause.MountInVolume())
            : at(state, left.point(), new TeardownCause.MountLeft(mode)));
  }

  private static List<Symptom> cgroups(SandboxState state, Mode mode) {
    Cause cause =
        state.history().isBusy()
            ? new TeardownCause.BusyCgroup()
            : new TeardownCause.CgroupLeft(mode);
    return state.sandbox().cgroups().stream()
        .limit(1)
        .map(path -> Symptom.of(cause, path))
        .toList();
  }

  private Symptom atFirstLeftover(
      SandboxState state, Function<TeardownCause.Leftover, Cause> cause) {
    if (!state.mounts().isEmpty()) {
      return at(state, state.mounts().get(0).point(), cause.apply(TeardownCause.Leftover.MOUNT));
    }
    return state.sandbox().cgroups().isEmpty()
        ? Symptom.of(cause.apply(TeardownCause.Leftover.DIRECTORY), rootOf(state))
        : Symptom.of(cause.apply(TeardownCause.Leftover.CGROUP), state.sandbox().cgroups().get(0));
  }

  private Symptom at(SandboxState state, HostPath path, Cause cause) {
    return Symptom.of(cause, layout.placeOf(path, state.sandbox().volumes()));
  }

  private HostPath rootOf(SandboxState state) {
    return state.sandbox().roots().stream().findFirst().orElse(layout.home());
  }

  Desired.LateWorkload asLateWorkload(SandboxState state) {
    return new Desired.LateWorkload(
        state.id(),
        rootOf(state),
        state.assessment().parts(),
        state.assessment().inspection() instanceof Inspection.Made seen ? seen.tasks() : null,
        obstaclesOf(state));
  }

  private static Obstacles obstaclesOf(SandboxState state) {
    return state.verdict() instanceof Verdict.Over over ? over.obstacles() : Obstacles.NONE;
  }

  /** One volume seen under two paths is one mount. */
  public static int distinctMounts(SandboxState state) {
    return (int)
            Stream.concat(
                    state.mounts().stream(),
                    state.node().detached().isEmpty()
                        ? state.history().hungSteps().stream().map(Step.OnMount::mount)
                        : Stream.empty())
                .map(Mount::source)
                .distinct()
                .count()
        + state.assessment().unreleased().size();
  }
}
