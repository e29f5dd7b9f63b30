package io.sandsweep.reconcile.state;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.reconcile.plan.Escalation;
import io.sandsweep.reconcile.plan.HeldTmpfs;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Planner;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.plan.Timers;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.store.Remembered;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that is known about one sandbox. Only {@link SandboxReconciler} makes a new one.
 *
 * @param desired null while nothing is known of what the orchestrator wants
 */
public record SandboxState(
    Observed node,
    Terms terms,
    @Nullable DesiredView desired,
    Verdict verdict,
    Timers timers,
    Authorization authorization,
    Assessment assessment,
    History history,
    Holders holders,
    Phase phase,
    Protection protection) {

  /** A sandbox that a survey shows for the first time, with what was remembered of it. */
  public static SandboxState of(Observed node, Remembered before, Terms terms, Now now) {
    return new SandboxState(
        node,
        terms,
        null,
        new Verdict.Unknown(node.sandbox().name(), VerdictText.notJudgedYet(), before.facts()),
        new Timers(before.overSince(), before.idle(), before.retentionFrom(), before.pausedSince()),
        Authorization.firstSeen(now),
        Assessment.NONE,
        History.NONE,
        Holders.NONE,
        new Phase.Surveying(),
        Protection.firstSeen(node.sandbox().risks(), now));
  }

  public String id() {
    return sandbox().id();
  }

  public Sandbox sandbox() {
    return node.sandbox();
  }

  public List<Mount> mounts() {
    return node.mounts();
  }

  public Plan plan() {
    return assessment.plan();
  }

  public Subject subject() {
    Standing standing = verdict.standing();
    return new Subject(
        id(), verdict.name(), standing == Standing.WANTED || standing == Standing.ENDING);
  }

  public Remembered remembered() {
    return new Remembered(
        id(),
        timers.overSince(),
        timers.retentionFrom(),
        timers.pausedSince(),
        verdict.facts(),
        Remembered.LastUse.of(timers.overSince(), timers.idleSince()));
  }

  public Planner planner(Instant now) {
    return new Planner(
        sandbox(),
        verdict,
        assessment.inspection(),
        timers,
        terms.policy(),
        terms.underPressure(),
        now);
  }

  public Escalation escalation(Instant now) {
    return new Escalation(planner(now), history.failures(), history.hungSteps(), history.spent());
  }

  public HeldTmpfs heldTmpfs(Instant now) {
    Set<HostPath> busy =
        history.failures().stream()
            .filter(failure -> failure.errno().equals(Errno.EBUSY) && holders.foundAt().isPresent())
            .map(Outcome::path)
            .collect(Collectors.toSet());
    return new HeldTmpfs(planner(now), holders.byMount(), busy);
  }

  /**
   * Whether it is over, and so much is left of it that the orchestrator may be unable to finish.
   */
  boolean mayHaveObstacles() {
    return isOver() && !(node.hasOnlyFilesLeft() && sandbox().risks().isEmpty());
  }

  /** The same, and its obstacles may be cleared by now. */
  boolean hasSettled(Instant now) {
    return mayHaveObstacles() && planner(now).settlingLeft().isZero();
  }

  /** Whether the orchestrator should have unmounted a tmpfs of its own by now. */
  public boolean hasLateTmpfs(Instant now) {
    return verdict instanceof Verdict.Over over
        && !over.obstacles().ownTmpfs().isEmpty()
        && hasSettled(now);
  }

  public boolean isOver() {
    return verdict instanceof Verdict.Over;
  }

  /** Whether it has a detached mount or a hung call, neither of which the mount table shows. */
  public boolean lingers() {
    return !history.hung().isEmpty() || !node.detached().isEmpty();
  }

  /** A mount, cgroup, task or blocked directory is left, {@code --stuck-after} after its end. */
  public boolean isStuck(Instant now) {
    return isOver()
        && (!node.hasOnlyFilesLeft()
            || assessment.hasTasks()
            || plan() instanceof Plan.Blocked
            || !history.hung().isEmpty()
            || !assessment.unreleased().isEmpty())
        && timers.age(now).compareTo(terms.stuckAfter()) >= 0;
  }

  /** Whether only what an inspection finds could still hold up its unmounts. */
  public boolean isUnmountDue(Instant now) {
    return terms.duty() != Terms.Duty.NONE && planner(now).isUnmountDue();
  }

  public boolean isRetrying() {
    return phase instanceof Phase.BackingOff || phase instanceof Phase.Blocked;
  }

  public boolean isAboutToBeTried() {
    return plan() instanceof Plan.Act && Authorization.mayAct(terms) && !history.isBusy();
  }

  /** Whether its last failure leads to a cover, which must not wait as a retry would. */
  public boolean isAboutToBeCovered() {
    return Escalation.coversForLackOfRoom(verdict, history.failures());
  }

  /** Whether an attempt runs, or has results that no survey has shown yet. */
  public boolean isBeingChanged() {
    return phase instanceof Phase.Running
        || phase instanceof Phase.Verifying
        || !history.unconfirmed().isEmpty();
  }

  /** Whether its next step was refused with EBUSY, or waits for a cgroup's last task. */
  public boolean awaitsARelease() {
    return assessment.isCurrent() && (history.isBusy() || awaitsOnlyItsTasks());
  }

  /** How long no step could be taken, whatever a survey showed. */
  public Duration quietFor(Instant now) {
    if (verdict instanceof Verdict.Wanted) {
      return ChronoUnit.FOREVER.getDuration();
    }
    if (!isOver() || assessment.isInUse()) {
      return Duration.ZERO;
    }
    return mayHaveObstacles() ? planner(now).settlingLeft() : planner(now).graceLeft();
  }

  boolean awaitsOnlyItsTasks() {
    return mounts().isEmpty()
        && !sandbox().cgroups().isEmpty()
        && plan() instanceof Plan.Blocked blocked
        && blocked.obstacle() == Plan.Obstacle.TASKS;
  }

  /** The steps of its plan that may not be taken yet, each once. */
  public List<Step> unjournaled() {
    var seen = new HashSet<Step.Content>();
    return plan().steps().stream()
        .filter(step -> !authorization.isJournaled(step) && seen.add(step.content()))
        .toList();
  }

  public String reasonFor(Step step) {
    return verdict.standing().label() + ": " + verdict.reason() + "; " + step.detail();
  }

  /** The holders that wake the sandbox when they let go. */
  public List<Holder> awaitedHolders() {
    if (holders.wakes().areSpent()) {
      return List.of();
    }
    if (phase instanceof Phase.Blocked && plan() instanceof Plan.Blocked blocked) {
      return blocked.holders();
    }
    return isOver() && holders.foundAt().isPresent()
        ? holders.byMount().values().stream().flatMap(List::stream).distinct().toList()
        : List.of();
  }

  /** The cgroups that wake the sandbox when they become empty. */
  public List<HostPath> awaitedCgroups() {
    return phase instanceof Phase.Blocked && assessment.hasTasks() && !holders.wakes().areSpent()
        ? sandbox().cgroups()
        : List.of();
  }

  SandboxState with(Observed node) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }

  SandboxState with(Terms terms) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }

  SandboxState with(@Nullable DesiredView desired, Verdict verdict, Timers timers) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }

  SandboxState with(Authorization authorization) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }

  SandboxState with(Assessment assessment) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }

  SandboxState with(History history) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }

  SandboxState with(Holders holders) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }

  SandboxState with(Protection other) {
    return other.equals(protection)
        ? this
        : new SandboxState(
            node,
            terms,
            desired,
            verdict,
            timers,
            authorization,
            assessment,
            history,
            holders,
            phase,
            other);
  }

  SandboxState with(Phase phase) {
    return new SandboxState(
        node,
        terms,
        desired,
        verdict,
        timers,
        authorization,
        assessment,
        history,
        holders,
        phase,
        protection);
  }
}
