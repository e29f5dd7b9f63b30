package io.sandsweep.reconcile.state;

import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * When sandsweep may act. The {@link Planner} plans steps only for a sandbox that is over and not
 * in use; this says whether such a plan rests on grounds that are recent enough, and on record.
 * Pure.
 *
 * <ol>
 *   <li>The mode is clean, and this is no preview.
 *   <li>The orchestrator said that the sandbox is over in a <em>fresh</em> read: one that began
 *       after the survey that this look started from, and after the sandbox's last watch event.
 *   <li>A retry may reuse an earlier read, within that read's {@link Scope}. That ends when the
 *       watch breaks or mentions the sandbox, when the sandbox grows, when a guard blocks it, or
 *       after {@link #LIFETIME}: a watch can fall silent without breaking.
 *   <li>That survey, and so the inspection that followed it, is at most {@link #LIFETIME} old. The
 *       {@link Permit} expires with it.
 *   <li>Every step is in the journal, as it is planned now.
 *   <li>Where an unmount takes along a mount of another sandbox, the first two hold for that too.
 * </ol>
 *
 * <p>A marker harms nobody and cannot wait, so {@link #decideOnMarkers} asks for less: the first
 * rule and the fifth.
 *
 * @param firstSeen the {@link Now#sequence} at which a survey first showed the sandbox
 * @param watchEvent the {@link Now#sequence} of its last watch event
 * @param surveyed when the survey that this look started from ended
 * @param reusable what the last fresh read may still be reused for
 * @param journaled what the journal says of the steps that are not done yet
 */
public record Authorization(
    long firstSeen, long watchEvent, Now surveyed, Scope reusable, Set<Step.Content> journaled) {

  public static final Duration LIFETIME = Duration.ofSeconds(30);

  /** Each includes those before it. */
  public enum Scope {
    NOTHING,
    /** May wait for the last task to exit: the kernel itself refuses a cgroup that is in use. */
    CGROUPS,
    TEARDOWN,
    REMOVAL,
    /** An escalation, or an unmount that reaches another sandbox. No read is reused for these. */
    EXCEPTIONAL;

    static Scope of(SandboxState state, Plan.Act plan) {
      if (plan.escalates() || !state.assessment().takesAlong().isEmpty()) {
        return EXCEPTIONAL;
      }
      if (plan.removes()) {
        return REMOVAL;
      }
      return plan.steps().stream().allMatch(Step.RemoveCgroup.class::isInstance)
          ? CGROUPS
          : TEARDOWN;
    }

    boolean covers(Scope needed) {
      return compareTo(needed) >= 0;
    }
  }

  sealed interface Decision {}

  record Granted(Permit permit) implements Decision {}

  enum Refused implements Decision {
    ONLY_REPORTING,
    NEEDS_READ,
    EXPIRED,
    NEEDS_JOURNAL
  }

  static Authorization firstSeen(Now now) {
    return new Authorization(now.sequence(), 0, now, Scope.NOTHING, Set.of());
  }

  Decision decide(SandboxState state, Plan.Act plan, Now now) {
    if (!mayAct(state.terms())) {
      return Refused.ONLY_REPORTING;
    }
    DesiredView desired = state.desired();
    if (desired == null || !hasReadFor(Scope.of(state, plan), desired, now)) {
      return Refused.NEEDS_READ;
    }
    long oldestGrounds =
        surveyed.nanos() - desired.readNanos() < 0 ? surveyed.nanos() : desired.readNanos();
    var permit =
        new Permit(
            state.subject(),
            plan.steps(),
            state.assessment().takesAlong(),
            desired.readBegan(),
            oldestGrounds + LIFETIME.toNanos());
    if (!permit.isValidAt(now.nanos())) {
      return Refused.EXPIRED;
    }
    return plan.steps().stream().allMatch(this::isJournaled)
        ? new Granted(permit)
        : Refused.NEEDS_JOURNAL;
  }

  /** For the {@link Protector}'s steps. No steps need no permit, and get none. */
  static Decision decideOnMarkers(SandboxState state, List<Step> steps, Now now) {
    if (steps.isEmpty() || !mayChangeMarkers(state)) {
      return Refused.ONLY_REPORTING;
    }
    if (!steps.stream().map(Step::content).allMatch(state.protection().journaled()::contains)) {
      return Refused.NEEDS_JOURNAL;
    }
    return new Granted(
        new Permit(state.subject(), steps, Set.of(), 0, now.nanos() + LIFETIME.toNanos()));
  }

  /**
   * The mode is known only once the orchestrator has been heard, since a label may set it. A
   * sandbox that an operator keeps is protected too: otherwise keeping it would be what loses its
   * files.
   */
  static boolean mayChangeMarkers(SandboxState state) {
    return mayAct(state.terms())
        && state.terms().duty() != Terms.Duty.NONE
        && state.protection().outlook() != Protection.Outlook.UNHEARD;
  }

  /** Must hold for each of a permit's companions, for as long as the permit is used. */
  public static boolean mayTakeAlong(Permit permit, SandboxState companion, Now now) {
    return companion.isUnmountDue(now.time())
        && companion.authorization().watchEvent < permit.readBegan();
  }

  static boolean mayAct(Terms terms) {
    return terms.policy().mode() == Mode.CLEAN && terms.duty() != Terms.Duty.PREVIEW;
  }

  boolean hasReadFor(Scope needed, DesiredView desired, Now now) {
    boolean isRecent =
        needed == Scope.NOTHING || now.nanos() - desired.readNanos() < LIFETIME.toNanos();
    return isFresh(desired) || (desired.watched() && reusable.covers(needed) && isRecent);
  }

  boolean isFresh(DesiredView desired) {
    return desired.readBegan() > surveyed.sequence() && desired.readBegan() > watchEvent;
  }

  boolean isJournaled(Step step) {
    return journaled.contains(step.content());
  }

  /** Narrows or renews what may be reused, now that {@code state} has a new plan. */
  Authorization planned(SandboxState state, DesiredView desired, Now now) {
    Scope needed =
        state.plan() instanceof Plan.Act act
            ? Scope.of(state, act)
            : state.awaitsOnlyItsTasks() ? Scope.CGROUPS : Scope.NOTHING;
    if (needed == Scope.NOTHING || !hasReadFor(needed, desired, now)) {
      return reusableFor(Scope.NOTHING);
    }
    if (needed == Scope.REMOVAL || !(state.plan() instanceof Plan.Act)) {
      return reusableFor(needed);
    }
    return reusableFor(
        isFresh(desired) || reusable.covers(Scope.TEARDOWN) ? Scope.TEARDOWN : needed);
  }

  /** No read that has begun by now counts any more. */
  Authorization withdrawn(Now now) {
    return new Authorization(firstSeen, now.sequence(), surveyed, Scope.NOTHING, journaled);
  }

  Authorization lookingFrom(Now survey) {
    return new Authorization(firstSeen, watchEvent, survey, reusable, journaled);
  }

  Authorization reusableFor(Scope scope) {
    return new Authorization(firstSeen, watchEvent, surveyed, scope, journaled);
  }

  Authorization recorded(List<Step> written) {
    var more = new HashSet<>(journaled);
    written.forEach(step -> more.add(step.content()));
    return withJournaled(more);
  }

  /** An entry stands for one change, however many tries that takes. */
  Authorization done(List<Outcome.Done> confirmed) {
    var keys = new HashSet<Step.Key>();
    confirmed.forEach(done -> keys.add(new Step.Key(done.action(), done.path())));
    var rest = new HashSet<>(journaled);
    rest.removeIf(entry -> keys.contains(entry.key()));
    return withJournaled(rest);
  }

  /** Most sandboxes have one entry, for which a hash set would take ten times the memory. */
  private Authorization withJournaled(Set<Step.Content> entries) {
    return new Authorization(
        firstSeen,
        watchEvent,
        surveyed,
        reusable,
        entries.size() > 2 ? entries : Set.copyOf(entries));
  }

  /** The sandbox is wanted again, so its next teardown has other reasons. */
  Authorization cancelled() {
    return new Authorization(firstSeen, watchEvent, surveyed, Scope.NOTHING, Set.of());
  }
}
