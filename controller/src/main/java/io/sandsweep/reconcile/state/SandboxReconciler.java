package io.sandsweep.reconcile.state;

import static io.sandsweep.reconcile.state.Transition.to;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.text.StepText;
import io.sandsweep.reconcile.plan.Escalation;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.store.Detached;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One sandbox's state machine. Pure: it has no thread, no I/O and no clock.
 *
 * <p>A <em>look</em> runs survey, read, inspection, journal, attempt, and skips what it does not
 * need. It ends in a {@link Phase.Resting} phase, from which a timer or any news starts the next.
 */
public final class SandboxReconciler {
  private SandboxReconciler() {}

  public static Transition reconcile(SandboxState state, Input input, Now now) {
    return (Protector.isOnlyFor(input) ? to(state) : tearDown(state, input, now))
        .then(next -> Protector.reconcile(state, next, input, now));
  }

  private static Transition tearDown(SandboxState state, Input input, Now now) {
    if (input instanceof Input.Surveyed survey) {
      // Keep the old object if the new one is equal. In a flood, every new copy would survive a
      // garbage collection.
      SandboxState seen = survey.node().equals(state.node()) ? state : state.with(survey.node());
      return confirm(seen, survey).then(next -> surveyed(state, next, survey, now));
    } else if (input instanceof Input.WatchEvent) {
      return withdraw(state, now).then(SandboxReconciler::wake);
    } else if (input instanceof Input.ReadDone read) {
      return judge(state, read.desired(), now).then(next -> readDone(state, next, now));
    } else if (input instanceof Input.CannotKnow unknown) {
      return withdraw(Judgement.unknown(state, unknown.reason(), now), now)
          .then(next -> to(hasAttempt(next) ? next : next.with(new Phase.Idle())));
    } else if (input instanceof Input.Inspected inspected) {
      return inspected(state, inspected, now);
    } else if (input instanceof Input.Persisted persisted) {
      return persisted(state, persisted, now);
    } else if (input instanceof Input.AttemptEnded ended) {
      return attemptEnded(state, ended, now);
    } else if (input instanceof Input.AttemptHung hung) {
      return attemptHung(state, hung, now);
    } else if (input instanceof Input.HoldersFound found) {
      return state.isOver() ? holdersFound(state, found, now) : to(state);
    } else if (input instanceof Input.HolderReleased released) {
      return holderReleased(state, released, now);
    } else if (input instanceof Input.ClockSetForward clock) {
      return to(state.with(state.desired(), state.verdict(), state.timers().later(clock.by())));
    } else if (input instanceof Input.PolicyChanged changed) {
      return policyChanged(state, changed.terms());
    } else {
      Holders holders = state.holders();
      return state.phase() instanceof Phase.Resting
          ? survey(state.with(holders.with(holders.wakes().at(now))))
          : to(state);
    }
  }

  // The holders.

  private static Transition holdersFound(SandboxState before, Input.HoldersFound found, Now now) {
    SandboxState state = before.with(before.holders().found(found.holders(), now));
    // In any phase: a retry that is under way was planned without the detach.
    if (Authorization.mayAct(state.terms())
        && !state.heldTmpfs(now.time()).steps().isEmpty()
        && state.history().hardFailure().isEmpty()) {
      return wake(state);
    }
    return state.phase() instanceof Phase.BackingOff && Releases.isHeld(state, now)
        ? to(state, new Effect.Recheck())
        : to(state);
  }

  private static Transition holderReleased(
      SandboxState state, Input.HolderReleased released, Now now) {
    Holders holders = state.holders();
    return Releases.stillHeld(state, released.holders())
        .map(next -> to(next))
        .orElseGet(() -> wake(state.with(holders.outdated().with(holders.wakes().oneMore(now)))));
  }

  // Starting a look.

  /** Something has changed: look now, or as soon as the attempt has ended. */
  private static Transition wake(SandboxState state) {
    Transition woken = to(state, new Effect.ResetBackoff());
    return state.phase() instanceof Phase.Running running
        ? woken.then(next -> to(next.with(new Phase.Running(running.permit(), true))))
        : woken.then(SandboxReconciler::survey);
  }

  private static Transition survey(SandboxState state) {
    return to(state.with(new Phase.Surveying()), new Effect.RequestSurvey());
  }

  private static Transition policyChanged(SandboxState state, Terms terms) {
    Terms before = state.terms();
    boolean sameRights =
        before.policy().equals(terms.policy())
            && before.duty() == terms.duty()
            && before.named() == terms.named();
    Transition changed = to(state.with(terms)).and(sameRights ? List.of() : cancellations(state));
    // Nothing has been decided under the old terms yet.
    return state.phase() instanceof Phase.AwaitingRead
        ? changed
        : changed.then(SandboxReconciler::wake);
  }

  private static Transition withdraw(SandboxState state, Now now) {
    return to(state.with(state.authorization().withdrawn(now))).and(cancellations(state));
  }

  private static List<Effect.Cancel> cancellations(SandboxState state) {
    if (!(state.phase() instanceof Phase.Running) && state.history().hung().isEmpty()) {
      return List.of();
    }
    Stream<Permit> running =
        state.phase() instanceof Phase.Running it ? Stream.of(it.permit()) : Stream.empty();
    return Stream.concat(running, state.history().hung().stream().map(History.HungCall::permit))
        .map(Effect.Cancel::new)
        .toList();
  }

  private static boolean hasAttempt(SandboxState state) {
    return state.phase() instanceof Phase.Running || state.phase() instanceof Phase.Verifying;
  }

  // The survey and the read.

  /**
   * Reports the steps that this survey shows done. One that began before they ended shows nothing.
   */
  private static Transition confirm(SandboxState state, Input.Surveyed survey) {
    History history = state.history();
    if (history.unconfirmed().isEmpty() || survey.began() < history.endedAt()) {
      return to(state);
    }
    List<Outcome.Done> confirmed = state.node().confirmed(history.unconfirmed());
    SandboxState next =
        state
            .with(history.verified(!confirmed.isEmpty()))
            .with(state.authorization().done(confirmed));
    return to(!confirmed.isEmpty() && next.phase() instanceof Phase.Verifying
            ? next.with(new Phase.Verifying(false))
            : next)
        .and(confirmed.stream().map(Effect.Confirmed::new).toList());
  }

  private static Transition surveyed(
      SandboxState before, SandboxState state, Input.Surveyed survey, Now now) {
    boolean changed = !state.node().equals(before.node());
    Transition seen = to(state);
    if (changed) {
      seen =
          to(
              state
                  .with(state.holders().outdated().with(Holders.Wakes.NONE))
                  .with(state.assessment().outdated()),
              new Effect.ResetBackoff());
      seen =
          survey.node().hasGrownSince(before.node())
              ? seen.then(next -> withdraw(next, now))
              : seen;
    }
    return seen.then(next -> judge(next, survey.desired(), now))
        .then(
            next -> {
              boolean news = changed || next.verdict().standing() != before.verdict().standing();
              Phase phase = next.phase();
              if (phase instanceof Phase.Running) {
                return to(next);
              }
              if (survey.began() < next.history().endedAt()) {
                return news ? wake(next) : to(next);
              }
              if (phase instanceof Phase.Verifying verifying && verifying.backOff() && !news) {
                return Rest.backOff(next, now);
              }
              boolean due =
                  news
                      || phase instanceof Phase.Surveying
                      || phase instanceof Phase.Verifying
                      || (survey.resync()
                          && (phase instanceof Phase.Idle || phase instanceof Phase.Waiting));
              return due ? look(next.with(next.authorization().lookingFrom(now)), now) : to(next);
            });
  }

  /** Stops the attempts whose plan is no longer right under the new verdict. */
  private static Transition judge(SandboxState state, @Nullable DesiredView desired, Now now) {
    if (isJudgedBeforeItActs(state) && desired != null && desired.watched()) {
      return to(state.with(desired, state.verdict(), state.timers()));
    }
    SandboxState next = Judgement.of(state, desired, now);
    List<Effect.Cancel> attempts = cancellations(state);
    return to(next)
        .and(
            attempts.isEmpty() || Judgement.agree(state.verdict(), next.verdict())
                ? List.of()
                : attempts);
  }

  /**
   * Its plan will ask for the verdict anyway, and with no mount it is nobody's companion. In a
   * flood, asking at every survey as well would take most of the time.
   */
  private static boolean isJudgedBeforeItActs(SandboxState state) {
    return (state.phase() instanceof Phase.Inspecting || state.phase() instanceof Phase.Journaling)
        && state.mounts().isEmpty()
        && state.history().hung().isEmpty();
  }

  private static Transition readDone(SandboxState before, SandboxState state, Now now) {
    DesiredView desired = state.desired();
    if (state.phase() instanceof Phase.AwaitingRead) {
      return desired != null && state.authorization().isFresh(desired)
          ? look(state, now)
          : awaitRead(state);
    }
    return state.verdict().standing() == before.verdict().standing() ? to(state) : wake(state);
  }

  private static Transition awaitRead(SandboxState state) {
    return to(state.with(new Phase.AwaitingRead()), new Effect.Read());
  }

  // The inspection and the plan.

  private static Transition look(SandboxState state, Now now) {
    DesiredView desired = state.desired();
    if (desired == null
        || !state.authorization().hasReadFor(Authorization.Scope.NOTHING, desired, now)) {
      return awaitRead(state);
    }
    if (!state.isOver() || state.terms().duty() == Terms.Duty.NONE) {
      return Rest.idle(state, now);
    }

    boolean overdue = state.timers().age(now.time()).compareTo(state.terms().stuckAfter()) >= 0;
    boolean mayHaveSteps =
        state.planner(now.time()).graceLeft().isZero() || state.hasSettled(now.time());
    if (!mayHaveSteps
        && !overdue
        && !state.assessment().isInUse()
        && !state.terms().wantsForecast()
        && !wasSeenLate(state, desired)) {
      // The orchestrator tears most sandboxes down by itself, so they never need an inspection.
      return plan(state, new Inspection.NotMade(), now);
    }
    return mayHaveSteps
            && Authorization.mayAct(state.terms())
            && !state.authorization().hasReadFor(expectedScope(state, now), desired, now)
        ? awaitRead(state)
        : to(state.with(new Phase.Inspecting(now.sequence())), new Effect.Inspect());
  }

  /**
   * A pod that was deleted before sandsweep saw it end is overdue sooner, and its diagnosis needs
   * an inspection.
   */
  private static boolean wasSeenLate(SandboxState state, DesiredView desired) {
    Instant seen = state.timers().overSince();
    return seen != null
        && state.subject().listed()
        && desired.known().deletions().stream()
            .anyMatch(
                it ->
                    it.subject().id().equals(state.id()) && it.at().plusSeconds(1).isBefore(seen));
  }

  /**
   * A guess at what the plan will need, so that the read comes before the inspection. Guessing too
   * much costs a request, and too little a second inspection.
   */
  private static Authorization.Scope expectedScope(SandboxState state, Now now) {
    boolean foundNothingToDo =
        state.plan() instanceof Plan.Idle
            && state.assessment().inspection() instanceof Inspection.Made;
    if (foundNothingToDo || (state.plan() instanceof Plan.Blocked && !state.awaitsOnlyItsTasks())) {
      return Authorization.Scope.NOTHING;
    }
    if (state.node().hasOnlyFilesLeft()) {
      return state.planner(now.time()).isRemovalNear()
          ? Authorization.Scope.REMOVAL
          : Authorization.Scope.NOTHING;
    }
    return Authorization.Scope.CGROUPS;
  }

  private static Transition inspected(SandboxState state, Input.Inspected inspected, Now now) {
    if (!(state.phase() instanceof Phase.Inspecting waiting)
        || inspected.began() < waiting.since()) {
      return to(state);
    }
    return plan(state, inspected.inspection(), now)
        .then(
            next -> {
              List<Detached> released = released(next);
              return released.isEmpty() ? to(next) : to(next, new Effect.Forget(released));
            });
  }

  private static List<Detached> released(SandboxState state) {
    if (!(state.assessment().inspection() instanceof Inspection.Made)
        || !state.history().hung().isEmpty()) {
      return List.of();
    }
    var released = new ArrayList<>(state.node().detached());
    state.assessment().unreleased().forEach(held -> released.remove(held.mount()));
    return released;
  }

  /** The verdict is asked for again, since what becomes of each file depends on the inspection. */
  private static Transition plan(SandboxState before, Inspection inspection, Now now) {
    SandboxState state =
        Judgement.of(
            before.with(new Assessment(inspection, before.plan(), null, 0)), before.desired(), now);
    DesiredView desired = state.desired();
    if (desired == null || !state.isOver()) {
      return look(state, now);
    }
    Escalation escalation = state.escalation(now.time());
    state =
        state.with(
            new Assessment(
                inspection,
                state.heldTmpfs(now.time()).amend(escalation.plan()),
                escalation.refusal().orElse(null),
                now.sequence()));
    state = state.with(state.authorization().planned(state, desired, now));
    return state.plan() instanceof Plan.Act act
        ? act(state, act, now)
        : Rest.byPlan(state.with(state.history().withoutFailures()), now);
  }

  // The journal and the attempt.

  private static Transition act(SandboxState state, Plan.Act plan, Now now) {
    Authorization.Decision decision = state.authorization().decide(state, plan, now);
    if (decision instanceof Authorization.Granted granted) {
      return to(
          state.with(new Phase.Running(granted.permit(), false)), new Effect.Run(granted.permit()));
    }
    return switch ((Authorization.Refused) decision) {
      case ONLY_REPORTING -> Rest.byPlan(state, now);
      case NEEDS_READ -> awaitRead(state);
      case NEEDS_JOURNAL ->
          to(state.with(new Phase.Journaling(now.sequence())), new Effect.Persist());
      case EXPIRED -> expired(state, plan.steps().get(0), now);
    };
  }

  /** It counts as a failure: on a node that is always this slow, somebody must hear of it. */
  private static Transition expired(SandboxState state, Step step, Now now) {
    var failure =
        new Outcome.Failed(step.action(), step.path(), Errno.ETIME, StepText.inspectionExpired());
    SandboxState next = state.with(state.history().tried(List.of(failure), true, now));
    return next.history().hardFailure().isEmpty() ? Rest.briefly(next) : Rest.backOff(next, now);
  }

  private static Transition persisted(SandboxState before, Input.Persisted write, Now now) {
    SandboxState state =
        before.isOver() ? before.with(before.authorization().recorded(write.written())) : before;
    Transition recorded =
        to(state).and(write.written().stream().map(Effect.Journaled::new).toList());
    if (!(state.phase() instanceof Phase.Journaling waiting) || write.began() < waiting.since()) {
      return recorded;
    }
    Outcome.Failed failure = write.failure();
    return recorded.then(
        next ->
            failure == null
                ? plan(next, next.assessment().inspection(), now)
                : Rest.backOff(next.with(next.history().tried(List.of(failure), true, now)), now));
  }

  private static Transition attemptEnded(SandboxState before, Input.AttemptEnded ended, Now now) {
    SandboxState state =
        before.with(before.history().succeeded(ended.permit(), ended.outcomes(), now));
    Transition reported = to(state).and(attempted(before, ended.outcomes()));
    if (!(state.phase() instanceof Phase.Running running
        && running.permit().equals(ended.permit()))) {
      // This attempt had hung, so its failure is out of date. If the problem lasts, the next
      // attempt meets it again.
      return reported.then(SandboxReconciler::wake);
    }
    History history = state.history().tried(ended.outcomes(), !ended.cancelled(), now);
    boolean backOff =
        !running.woken()
            && !ended.cancelled()
            && (!history.failures().isEmpty() || history.attemptsWithoutProgress() > 1);
    return reported.then(
        next -> {
          SandboxState tried =
              next.with(next.isOver() ? history : history.withoutFailures())
                  .with(next.holders().tried());
          return backOff && history.unconfirmed().isEmpty()
              ? Rest.backOff(tried, now)
              : to(tried.with(new Phase.Verifying(backOff)), new Effect.RequestSurvey());
        });
  }

  /** The call is left to finish, and a new plan is made that avoids that mount. */
  private static Transition attemptHung(SandboxState state, Input.AttemptHung hung, Now now) {
    return attemptEnded(state, new Input.AttemptEnded(hung.permit(), hung.outcomes(), true), now)
        .then(
            next ->
                to(
                    next.with(
                        next.history().hanging(new History.HungCall(hung.permit(), hung.call())))));
  }

  private static List<Effect.Attempted> attempted(SandboxState before, List<Outcome> outcomes) {
    Set<Outcome> earlier = new HashSet<>(before.history().failures());
    return outcomes.stream().map(it -> new Effect.Attempted(it, earlier.contains(it))).toList();
  }
}
