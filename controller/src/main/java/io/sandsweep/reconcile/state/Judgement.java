package io.sandsweep.reconcile.state;

import io.sandsweep.model.Guard;
import io.sandsweep.model.Mode;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Timers;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.store.KeepMark;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks the orchestrator's view for a sandbox's verdict, and keeps the timers in step. Pure. */
public final class Judgement {
  private Judgement() {}

  /** Leaves the verdict as it is, and {@code desired} null, if the view may be behind the node. */
  static SandboxState of(SandboxState state, @Nullable DesiredView desired, Now now) {
    Authorization grounds = state.authorization();
    if (desired == null || (!desired.watched() && desired.readBegan() < grounds.watchEvent())) {
      return state.with(null, state.verdict(), state.timers());
    }
    Verdict verdict = ask(state, desired.known(), state.terms().named(), now.time());
    if (!(verdict instanceof Verdict.Over over)) {
      return state
          .with(desired, verdict, Timers.NONE)
          .with(grounds.cancelled())
          .with(Assessment.NONE)
          .with(state.history().cancelled())
          .with(Holders.NONE);
    }
    // A sandbox that was never seen listed may be a new one that the watch has yet to mention.
    if (!over.listed()
        && state.verdict() instanceof Verdict.Unknown
        && desired.readBegan() < grounds.firstSeen()) {
      return state.with(null, state.verdict(), state.timers());
    }
    Timers timers = timers(state, over, now.time());
    return state.with(
        desired,
        over.equals(state.verdict()) ? state.verdict() : over,
        timers.equals(state.timers()) ? state.timers() : timers);
  }

  /**
   * Pauses the retention, because it is not known whether it should count. The other timers go on.
   */
  static SandboxState unknown(SandboxState state, String reason, Now now) {
    Verdict before = state.verdict();
    return state
        .with(
            null,
            new Verdict.Unknown(before.name(), reason, before.facts()),
            state.timers().paused(now.time()))
        .with(new Assessment(state.assessment().inspection(), Assessment.NONE.plan(), null, 0))
        .with(state.holders().outdated());
  }

  /** Whether steps that were planned under one verdict are still right under the other. */
  static boolean agree(Verdict before, Verdict after) {
    return before instanceof Verdict.Over was
        && after instanceof Verdict.Over is
        && was.listed() == is.listed()
        && was.running() == is.running()
        && was.disposal().parts().equals(is.disposal().parts())
        && was.keptMounts().equals(is.keptMounts());
  }

  /** The guards that hold now, and that naming the sandbox would lift. */
  public static List<Guard> guards(SandboxState state, Instant now) {
    var guards = new ArrayList<Guard>();
    DesiredView desired = state.desired();
    if (state.verdict() instanceof Verdict.Over over) {
      if (!over.keptMounts().isEmpty()) {
        guards.add(Guard.IN_TREE_BIND);
      }
      if (!over.listed()
          && over.disposal().publications().stream()
              .flatMap(it -> Stream.ofNullable(it.kept()))
              .anyMatch(kept -> !kept.isInUse())) {
        guards.add(Guard.RECORD_KEPT);
      }
    } else if (state.verdict() instanceof Verdict.Unknown
        && desired != null
        && ask(state, desired.known(), true, now) instanceof Verdict.Over) {
      guards.add(Guard.MAY_STILL_RUN);
    }
    return guards;
  }

  private static Verdict ask(SandboxState state, Desired.Known known, boolean named, Instant now) {
    Verdict verdict =
        known.judge(
            new Desired.Question(
                state.sandbox(),
                state.assessment().parts(),
                state.verdict().facts(),
                named,
                now,
                Duration.ZERO.equals(state.terms().policy().retention()),
                state.history().unpublished()));
    KeepMark mark = state.node().keep();
    if (mark == null || !mark.isInForce() || verdict instanceof Verdict.Wanted) {
      return verdict;
    }
    String reason = VerdictText.keptByAnOperator(mark.since(), verdict.reason());
    return new Verdict.Wanted(
        verdict.name(), reason, verdict.facts(), null, verdict instanceof Verdict.Over);
  }

  private static Timers timers(SandboxState state, Verdict.Over over, Instant now) {
    if (over.running() || state.assessment().isInUse()) {
      return state.timers().inUse(now);
    }
    boolean retaining =
        !over.listed()
            && state.mounts().isEmpty()
            && !state.lingers()
            && state.terms().policy().mode() == Mode.CLEAN;
    KeepMark mark = state.node().keep();
    boolean restart = mark != null && mark.restarts(state.timers().overSince(), now);
    Timers timers = (restart ? Timers.NONE : state.timers()).over(retaining, now);
    if (over.disposal().paused() != null) {
      return timers.paused(now);
    }
    // A pause can depend on the sandbox's volumes, so only an inspection ends one.
    return state.assessment().inspection() instanceof Inspection.Made
        ? timers.counting(now)
        : timers;
  }
}
