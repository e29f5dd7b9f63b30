package io.sandsweep.reconcile.state;

import static io.sandsweep.reconcile.state.Transition.to;

import io.sandsweep.model.text.StepText;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.state.Protection.Outlook;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Risks;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Puts a marker on each volume that has a {@link Hazard} as soon as its sandbox may be ending, and
 * takes it away when the files are safe or the sandbox goes on. Pure.
 *
 * <p>The orchestrator can begin to delete a tenth of a second after the last process has exited. A
 * marker harms nobody, not even a container that restarts, so a suspicion is reason enough for one.
 */
public final class Protector {
  /**
   * How long a sandbox may still be ending, after a sign that the orchestrator has not confirmed.
   */
  private static final Duration SUSPICION = Duration.ofSeconds(30);

  private static final Duration AFTER_A_FAILURE = Duration.ofSeconds(5);

  /** A workload decides how often its processes exit, so the surveys that follow are spaced. */
  private static final Duration AFTER_AN_EXIT = Duration.ofSeconds(1);

  private Protector() {}

  /** Whether the teardown's machine has no use for this input. */
  static boolean isOnlyFor(Input input) {
    return input instanceof Input.OfProtection
        || (input instanceof Input.AttemptEnded ended && ended.permit().isForMarkers());
  }

  /** {@code state} is what the teardown's machine has made of {@code before} and this input. */
  static Transition reconcile(SandboxState before, SandboxState state, Input input, Now now) {
    Transition heard = hear(state, input, now);
    if (before.sandbox().risks().isEmpty()
        && state.sandbox().risks().isEmpty()
        && state.protection().work() instanceof Protection.Idle) {
      return heard;
    }
    return heard.and(losses(before, state)).then(next -> advance(next, now));
  }

  private static Transition hear(SandboxState state, Input input, Now now) {
    Protection protection = state.protection();
    if (state.desired() != null) {
      boolean ends =
          state.isOver() || (state.verdict() instanceof Verdict.Wanted wanted && wanted.ends());
      protection = protection.with(ends ? Outlook.ENDS : Outlook.GOES_ON);
    }
    if (input instanceof Input.Ending) {
      return to(state.with(protection.alarmed(now)));
    } else if (input instanceof Input.ProcessExited) {
      return to(
          state.with(protection.alarmed(now).watching(List.of())),
          new Effect.SurveyNode(AFTER_AN_EXIT));
    } else if (input instanceof Input.ProtectionTimerFired
        && !state.sandbox().risks().markers().isEmpty()) {
      // Only a survey shows that a container has started again.
      return to(state.with(protection), new Effect.SurveyNode(Duration.ZERO));
    } else if (input instanceof Input.Surveyed survey) {
      return surveyed(state, protection, survey.began(), now);
    } else if (input instanceof Input.MarkersJournaled write) {
      return journaled(state, protection, write, now);
    } else if (input instanceof Input.AttemptEnded ended && ended.permit().isForMarkers()) {
      return attemptEnded(state, protection, ended, now);
    }
    return to(state.with(protection));
  }

  private static Transition surveyed(SandboxState state, Protection before, long began, Now now) {
    Risks risks = state.sandbox().risks();
    // The survey may show an exit before the kernel's notification of it arrives.
    boolean anyExited = !risks.isEmpty() && !risks.processes().containsAll(before.watched());
    Protection protection = (anyExited ? before.alarmed(now) : before).watching(risks.processes());
    if (!(protection.work() instanceof Protection.Verifying verifying)
        || began < verifying.since()) {
      return to(state.with(protection));
    }
    List<Outcome.Done> confirmed = state.node().confirmed(verifying.done());
    Protection next =
        confirmed.size() < verifying.done().size()
            ? backOff(protection, now)
            : protection.withJournaled(Set.of()).with(new Protection.Idle());
    return to(state.with(next)).and(confirmed.stream().map(Effect.Confirmed::new).toList());
  }

  private static Transition journaled(
      SandboxState state, Protection protection, Input.MarkersJournaled write, Now now) {
    var entries = new HashSet<>(protection.journaled());
    write.written().forEach(step -> entries.add(step.content()));
    Protection recorded = protection.withJournaled(entries);
    Outcome.Failed failure = write.failure();
    Transition next =
        failure == null
            ? to(state.with(recorded.with(new Protection.Idle())))
            : to(state.with(backOff(recorded, now)), new Effect.Attempted(failure, false));
    return next.and(write.written().stream().map(Effect.Journaled::new).toList());
  }

  private static Transition attemptEnded(
      SandboxState state, Protection protection, Input.AttemptEnded ended, Now now) {
    List<Outcome.Done> done = History.only(Outcome.Done.class, ended.outcomes());
    boolean getsNowhere = done.isEmpty() && !ended.cancelled();
    Protection next =
        getsNowhere
            ? backOff(protection, now)
            : protection.with(new Protection.Verifying(now.sequence(), done));
    return to(state.with(next), new Effect.SurveyNode(Duration.ZERO))
        .and(ended.outcomes().stream().map(it -> new Effect.Attempted(it, false)).toList());
  }

  private static Protection backOff(Protection protection, Now now) {
    return protection.with(new Protection.BackingOff(now.nanos() + AFTER_A_FAILURE.toNanos()));
  }

  private static Transition advance(SandboxState state, Now now) {
    Protection protection = state.protection();
    Protection.Work work = protection.work();
    List<Step> steps = steps(state, now);
    if (work instanceof Protection.Running running) {
      boolean stillRight =
          Authorization.mayChangeMarkers(state) && steps.containsAll(running.permit().steps());
      return stillRight ? to(state) : to(state, new Effect.Cancel(running.permit()));
    }
    if (work instanceof Protection.BackingOff pause && pause.until() - now.nanos() > 0) {
      return to(
          state, new Effect.SetProtectionTimer(Duration.ofNanos(pause.until() - now.nanos())));
    }
    if (protection.isUnderWay()) {
      return to(state);
    }
    Authorization.Decision decision = Authorization.decideOnMarkers(state, steps, now);
    if (decision instanceof Authorization.Granted granted) {
      return to(
          state.with(protection.with(new Protection.Running(granted.permit()))),
          new Effect.Run(granted.permit()));
    }
    if (decision == Authorization.Refused.NEEDS_JOURNAL) {
      List<Step> unwritten =
          steps.stream().filter(step -> !protection.journaled().contains(step.content())).toList();
      return to(
          state.with(protection.with(new Protection.Journaling(unwritten))),
          new Effect.JournalMarkers());
    }
    Transition idle = to(state.with(protection.with(new Protection.Idle())));
    Duration left = suspicionLeft(protection, now);
    return left.isZero() ? idle : idle.and(List.of(new Effect.SetProtectionTimer(left)));
  }

  /** What its markers call for now, whether or not that may be done. */
  public static List<Step> steps(SandboxState state, Now now) {
    return steps(state, !suspicionLeft(state.protection(), now).isZero());
  }

  /** For a preview, which goes by the orchestrator's word alone. */
  public static List<Step> forecast(SandboxState state) {
    return steps(state, false);
  }

  private static List<Step> steps(SandboxState state, boolean isSuspected) {
    Sandbox sandbox = state.sandbox();
    Risks risks = sandbox.risks();
    if (risks.isEmpty()) {
      return List.of();
    }
    boolean mayEnd = isSuspected || state.protection().outlook() == Outlook.ENDS;
    boolean goesOn = !mayEnd && state.desired() != null && !risks.processes().isEmpty();
    // The orchestrator has finished with one that it does not list, and that has no cgroup.
    boolean isStillToBeTornDown = state.subject().listed() || !sandbox.cgroups().isEmpty();

    var steps = new ArrayList<Step>();
    var needed = new HashSet<HostPath>();
    for (Hazard hazard : risks.hazards()) {
      HostPath marker = hazard.marker();
      if (hazard.needsMarker()
          && needed.add(marker)
          && mayEnd
          && isStillToBeTornDown
          && !risks.markers().contains(marker)) {
        sandbox.rootOf(marker).ifPresent(root -> steps.add(new Step.Protect(root, hazard)));
      }
    }
    for (HostPath marker : new TreeSet<>(risks.markers())) {
      if (!needed.contains(marker) || goesOn) {
        String why = StepText.unprotect(needed.contains(marker));
        sandbox.rootOf(marker).ifPresent(root -> steps.add(new Step.Unprotect(root, marker, why)));
      }
    }
    return steps;
  }

  private static Duration suspicionLeft(Protection protection, Now now) {
    OptionalLong at = protection.alarmedAt();
    return Duration.ofNanos(
        at.isEmpty() ? 0 : Math.max(0, at.getAsLong() + SUSPICION.toNanos() - now.nanos()));
  }

  /** The hazards whose files were deleted between two surveys. */
  private static List<Effect.Lost> losses(SandboxState before, SandboxState after) {
    List<Hazard> were = before.sandbox().risks().hazards();
    List<Hazard> are = after.sandbox().risks().hazards();
    boolean isFirstLook = before.protection().outlook() == Outlook.UNHEARD;
    if (after.protection().outlook() == Outlook.UNHEARD && after.desired() == null) {
      return List.of();
    }
    Stream<Hazard> deletedThrough =
        are.stream()
            .filter(hazard -> hazard.kind() == Hazard.Kind.DELETED_THROUGH)
            .filter(
                hazard ->
                    isFirstLook
                        || were.stream()
                            .noneMatch(
                                old ->
                                    old.kind() == hazard.kind()
                                        && old.path().equals(hazard.path())));
    // Files that are moved or copied away leave their directory. A driver's deletion takes it too.
    Stream<Hazard> vanished =
        were.stream()
            .filter(hazard -> hazard.holdsFiles() && !before.isBeingChanged())
            .filter(hazard -> are.stream().noneMatch(it -> it.path().equals(hazard.path())))
            .filter(
                hazard ->
                    after.mounts().stream().noneMatch(it -> it.point().equals(hazard.path())));
    return Stream.concat(deletedThrough, vanished).map(Effect.Lost::new).toList();
  }
}
