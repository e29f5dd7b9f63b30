package io.sandsweep.reconcile;

import io.sandsweep.model.Report;
import io.sandsweep.reconcile.findings.Diagnoser;
import io.sandsweep.reconcile.findings.OverduePods;
import io.sandsweep.reconcile.state.Effect;
import io.sandsweep.reconcile.state.Input;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxReconciler;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.reconcile.state.Transition;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.store.Remembered;
import io.sandsweep.store.Store;
import io.sandsweep.util.Alarm;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Feeds each sandbox's state machine, and carries out its effects. It runs on one thread, and does
 * no I/O and reads no clock but through its {@link Environment}.
 */
public final class Controller {
  private static final Duration TICK = Duration.ofSeconds(1);

  /** The two clocks are not read at the same instant, so a smaller difference is no jump. */
  private static final Duration CLOCK_TOLERANCE = Duration.ofSeconds(5);

  /**
   * A batched call is delayed by this much for each sandbox that is heading for an attempt. The
   * call's cost grows with the number of sandboxes, so with a fixed delay a flood would take
   * quadratic time.
   */
  private static final Duration PATIENCE_FOR_EACH = Duration.ofMillis(2);

  /**
   * Less than an attempt takes, so that what follows the first of a flood is ready before the last
   * has ended.
   */
  private static final Duration PATIENCE_FOR_AN_ATTEMPT = Duration.ofNanos(100_000);

  private final Environment environment;
  private final SandboxCache sandboxes;
  private final Requests requests;
  private final WorkQueue queue;
  private final Attempts attempts;
  private final Recorder recorder;
  private final Notifier notifier;
  private final StatusPublisher status;
  private final HolderSearches searches;
  private final NodeLoop node;
  private final Alarm nextTimer;
  private final Alarm nextReport;
  private final Alarm nextProtectionTimer;

  private @Nullable Now lastApplied;
  private long sequence;
  private boolean stopped;

  public Controller(
      Environment environment,
      Orchestrator orchestrator,
      Store store,
      Settings settings,
      List<Reporter> reporters) {
    this.environment = environment;
    sandboxes = new SandboxCache(store.remembered());
    requests = new Requests(settings, store);
    queue = new WorkQueue(environment::random, environment::nanos);
    attempts = new Attempts(environment, sandboxes, this);
    recorder = new Recorder(environment, sandboxes, store, this);
    var overdue = new OverduePods(settings.stuckAfter());
    var diagnoser =
        new Diagnoser(
            orchestrator.layout(),
            overdue,
            sandboxes::get,
            settings.role() == Settings.Role.CONTROLLER);
    notifier = new Notifier(orchestrator.layout(), requests, overdue, diagnoser, reporters);
    status =
        new StatusPublisher(
            environment, orchestrator, sandboxes, requests, overdue, diagnoser, notifier);
    searches = new HolderSearches(environment, sandboxes, overdue, this);
    node = new NodeLoop(environment, orchestrator, sandboxes, requests, status, queue, this);
    nextTimer = new Alarm(environment, this::fireTimers);
    nextReport = new Alarm(environment, this::report);
    nextProtectionTimer =
        new Alarm(environment, () -> applyToAll(new Input.ProtectionTimerFired()));
  }

  /** Makes its first request after {@code delay}, or when an operator submits one. */
  public void start(Duration delay) {
    node.start(delay);
    tick();
  }

  public void submit(Request request) {
    requests.add(request, environment.nanos());
    node.requestArrived();
  }

  /** The request has been answered or withdrawn, so its policy no longer applies. */
  public void ended(Request request) {
    requests.remove(request);
    node.requestEnded();
  }

  /** Whether the last resync knew the desired state, and nothing is stalled. Any thread may ask. */
  public boolean isReady() {
    return status.isKnown();
  }

  Report describe() {
    return status.describe();
  }

  public List<Remembered> remembered() {
    return sandboxes.remembered();
  }

  /** No step begins after this. {@code saved} runs when the state is on disk, or cannot be. */
  public void stop(Runnable saved) {
    halt();
    recorder.saveNow(failure -> saved.run());
  }

  void halt() {
    stopped = true;
    attempts.cancelAll();
  }

  boolean isStopped() {
    return stopped;
  }

  /** Every call has a higher sequence number than the last. */
  Now now() {
    return new Now(environment.time(), environment.nanos(), ++sequence);
  }

  void applyToAll(Input input) {
    sandboxes.ids().forEach(id -> apply(id, input));
  }

  /** The only place where a sandbox's state changes. An id that has left the node is ignored. */
  void apply(String id, Input input) {
    discountClockJump();
    SandboxState before = sandboxes.get(id).orElse(null);
    if (before == null || stopped) {
      return;
    }
    Now now = now();
    Transition transition = SandboxReconciler.reconcile(before, input, now);
    SandboxState after = transition.next();
    sandboxes.put(after);
    if (!(after.phase() instanceof Phase.Resting) || !after.phase().equals(before.phase())) {
      queue.cancelTimers(id);
    }
    transition.effects().forEach(effect -> carryOut(effect, after, now));

    if (!after.awaitedHolders().equals(before.awaitedHolders())
        || !after.awaitedCgroups().equals(before.awaitedCgroups())) {
      environment.awaitRelease(id, after.awaitedHolders(), after.awaitedCgroups());
    }
    if (!after.protection().watched().equals(before.protection().watched())) {
      environment.awaitExit(id, after.protection().watched());
    }
    if (!after.timers().equals(before.timers())
        || !after.verdict().facts().equals(before.verdict().facts())) {
      recorder.saveSoon();
    }
    if (input instanceof Input.HoldersFound
        && !after.holders().byMount().equals(before.holders().byMount())) {
      status.holdersFound();
    }
    attempts.checkCompanions(now);
    notifier.changed(before, after, now);
    node.changed(after);
    // The survey that a watch event asks for is what may change the status.
    if (!(input instanceof Input.WatchEvent)) {
      reportSoon();
    }
  }

  /** Timers use the wall clock, to outlast a restart. Setting it must not cut a retention short. */
  private void discountClockJump() {
    Now last = lastApplied;
    Now now = now();
    lastApplied = now;
    if (last != null) {
      Duration jump =
          Duration.between(last.time(), now.time()).minusNanos(now.nanos() - last.nanos());
      if (jump.compareTo(CLOCK_TOLERANCE) > 0) {
        applyToAll(new Input.ClockSetForward(jump));
      }
    }
  }

  private void carryOut(Effect effect, SandboxState state, Now now) {
    String id = state.id();
    if (effect instanceof Effect.RequestSurvey) {
      requestSurvey(state, now);
    } else if (effect instanceof Effect.Read) {
      node.read(id);
    } else if (effect instanceof Effect.Inspect) {
      node.inspect(id);
    } else if (effect instanceof Effect.Persist) {
      recorder.journal(id);
    } else if (effect instanceof Effect.Run run) {
      attempts.start(run.permit(), now);
    } else if (effect instanceof Effect.Cancel cancel) {
      attempts.cancel(cancel.permit());
    } else if (effect instanceof Effect.SetTimer timer) {
      queue.lookIn(id, timer.delay());
      queue.delay().ifPresent(nextTimer::within);
    } else if (effect instanceof Effect.Retry retry) {
      queue.retry(id, retry.slowly());
      queue.delay().ifPresent(nextTimer::within);
    } else if (effect instanceof Effect.Recheck) {
      queue.recheck(id);
      queue.delay().ifPresent(nextTimer::within);
    } else if (effect instanceof Effect.ResetBackoff) {
      queue.resetBackoff(id);
    } else if (effect instanceof Effect.JournalMarkers) {
      recorder.journalMarkers(id);
    } else if (effect instanceof Effect.SurveyNode survey) {
      node.survey(Batcher.NODE, survey.patience());
    } else if (effect instanceof Effect.SetProtectionTimer timer) {
      nextProtectionTimer.within(timer.delay());
    } else if (effect instanceof Effect.Forget forget) {
      recorder.forget(forget.released(), () -> node.survey(Batcher.NODE, Duration.ZERO));
    } else {
      notifier.emit((Effect.Emit) effect, state, now);
    }
  }

  /** It has left the node, and everything that was done to it has been reported. */
  void retire(SandboxState state) {
    sandboxes.retire(state);
    queue.cancelTimers(state.id());
    queue.resetBackoff(state.id());
    notifier.forget(state.id());
    recorder.saveSoon();
    if (!state.awaitedHolders().isEmpty() || !state.awaitedCgroups().isEmpty()) {
      environment.awaitRelease(state.id(), List.of(), List.of());
    }
  }

  private void fireTimers() {
    WorkQueue.Due due = queue.take();
    due.keys().forEach(id -> apply(id, new Input.TimerFired()));
    if (due.retries() > 0 && !requests.any()) {
      node.retriesBegan();
    }
    queue.delay().ifPresent(nextTimer::within);
  }

  private void requestSurvey(SandboxState state, Now now) {
    if (state.isBeingChanged()) {
      node.survey(state.id(), patience());
    } else {
      node.surveyAtLeisure(state, state.quietFor(now.time()));
    }
  }

  Duration patience() {
    long beforeTheirAttempt = (long) node.awaitingInspection() + recorder.awaitingJournal();
    return Duration.ofNanos(
        beforeTheirAttempt * PATIENCE_FOR_EACH.toNanos()
            + attempts.running() * PATIENCE_FOR_AN_ATTEMPT.toNanos());
  }

  void reportSoon() {
    Duration patience = patience();
    nextReport.within(patience.compareTo(TICK) < 0 ? patience : TICK);
  }

  /**
   * Notices what only time can change: a call that hangs, a search that is stale, a request's end.
   */
  private void tick() {
    if (!stopped) {
      attempts.setAsideHung();
      if (status.mayChangeWithTime() || attempts.running() > 0 || stalled().isPresent()) {
        report();
      }
      environment.schedule(TICK, this::tick);
    }
  }

  private Optional<String> stalled() {
    return node.stalled().or(recorder::stalled);
  }

  private void report() {
    if (!stopped) {
      node.lastSurvey().ifPresent(searches::startWhereNeeded);
      status.publish(stalled());
      if (status.takeWishForAnAudit()) {
        node.auditSoon();
      }
    }
  }
}
