package io.sandsweep.reconcile;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Action;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Finding;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Report;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Status;
import io.sandsweep.model.text.LogText;
import io.sandsweep.model.text.NoticeText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.StatusText;
import io.sandsweep.reconcile.findings.Diagnoser;
import io.sandsweep.reconcile.findings.OverduePods;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.state.Effect;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * Tells the log, the reporters and the waiting operators what has happened to each sandbox, once.
 */
final class Notifier {
  private static final Logger LOG = LoggerFactory.getLogger(Controller.class);

  /** What has been said of one sandbox. No decision depends on it. */
  private static final class Said {
    Standing standing = Standing.WANTED;
    @Nullable Status status;
    @Nullable FirstHolder blocker;

    /** The mount that an {@code Unmounted} notice is owed for. */
    @Nullable HostPath awaitedMount;

    /** Whether sandsweep has had a hand in its teardown, which is not over yet. */
    boolean tearingDown;

    /** The mount points whose files have been reported as lost. */
    Set<HostPath> emptied = Set.of();
  }

  private final Layout layout;
  private final Requests requests;
  private final OverduePods overdue;
  private final Diagnoser diagnoser;
  private final List<Reporter> reporters;
  private final Map<String, Said> said = new HashMap<>();

  /** By sandbox: {@code Unmounted} notices that would read as an all-clear while it is overdue. */
  private final Map<String, Notice> heldBack = new HashMap<>();

  Notifier(
      Layout layout,
      Requests requests,
      OverduePods overdue,
      Diagnoser diagnoser,
      List<Reporter> reporters) {
    this.diagnoser = diagnoser;
    this.overdue = overdue;
    this.layout = layout;
    this.requests = requests;
    this.reporters = reporters;
  }

  void emit(Effect.Emit event, SandboxState state, Now now) {
    if (event instanceof Effect.Journaled journaled) {
      Step step = journaled.step();
      about(state).log("{} {}: {}", step.action().label(), step.path(), state.reasonFor(step));
    } else if (event instanceof Effect.Attempted attempted) {
      tell(reporter -> reporter.attempted(attempted.outcome()));
      if (attempted.outcome() instanceof Outcome.Failed failure && !attempted.again()) {
        about(state).log("{}", LogText.willRetry(failure.message()));
      }
    } else if (event instanceof Effect.Lost lost) {
      var notice =
          new Notice(
              state.subject(), lost.hazard().place(), new Notice.FilesLost(lost.hazard().cause()));
      tell(reporter -> reporter.happened(notice));
    } else {
      confirmed(((Effect.Confirmed) event).done(), state, now);
    }
  }

  private void confirmed(Outcome.Done done, SandboxState state, Now now) {
    String name = state.verdict().name();
    requests.changed(
        new Report.Change(
            state.id(),
            name,
            done.action().label(),
            done.path().toString(),
            done.detail().isEmpty() ? null : done.detail()));
    if (done.action() != Action.PROTECT) {
      diagnoser.stepTaken(state.id(), now.time());
    }
    noticeOf(done, state)
        .map(what -> notice(state, done.path(), what))
        .ifPresent(notice -> tell(reporter -> reporter.happened(notice)));
  }

  private static Optional<Notice.What> noticeOf(Outcome.Done done, SandboxState state) {
    return Optional.ofNullable(
        switch (done.action()) {
          case COVER, LAZY, FORCE, KILL, UNPUBLISH -> new Notice.Escalated(done.action());
          case DETACH_TMPFS -> new Notice.TmpfsDetached();
          case RESTORE_RECORD -> new Notice.RecordRestored();
          case QUARANTINE -> new Notice.Quarantined(done.bytes(), done.detail());
          case REMOVE_DIRECTORY ->
              state.sandbox().roots().isEmpty() ? new Notice.DirectoryRemoved() : null;
          case PROTECT, UNPROTECT, ISOLATE, DETACH_LOOP, UNMOUNT, REMOVE_CGROUP -> null;
        });
  }

  void changed(SandboxState before, SandboxState after, Now now) {
    Said last = said.computeIfAbsent(after.id(), id -> new Said());
    if (after.desired() != null && after.verdict().standing() != last.standing) {
      last.standing = after.verdict().standing();
      about(after).log("{}: {}", last.standing.label(), after.verdict().reason());
    }
    if (after.assessment().isCurrent() && !after.assessment().equals(before.assessment())) {
      planned(after, last, now);
    }
    after
        .holders()
        .byMount()
        .forEach(
            (mount, holders) -> {
              FirstHolder first = Holder.firstOf(holders);
              if (!Objects.equals(first, Holder.firstOf(before.holders().of(mount)))) {
                about(after)
                    .log(
                        "{}",
                        first == null
                            ? LogText.released(mount.point())
                            : LogText.held(mount.point(), first));
              }
            });
    if (after.verdict() instanceof Verdict.Over over) {
      over.endangered().emptied().forEach(mount -> reportLoss(after, mount, last));
    }
    if (before.isRetrying() && after.phase() instanceof Phase.Looking) {
      tell(Reporter::retried);
    }
    followTeardown(before, after, last, now);
  }

  private void reportLoss(SandboxState state, Mount emptied, Said last) {
    if (!last.emptied.contains(emptied.point())) {
      last.emptied = new HashSet<>(last.emptied);
      last.emptied.add(emptied.point());
      Notice notice =
          notice(state, emptied.point(), new Notice.FilesLost(new DataCause.MesosCollected()));
      tell(reporter -> reporter.happened(notice));
    }
  }

  private void planned(SandboxState state, Said last, Now now) {
    boolean acts = state.plan() instanceof Plan.Act;
    // Steps that are taken are logged as they are journaled.
    if (state.plan() instanceof Plan.Grace
        || (acts && state.terms().policy().mode() == Mode.CLEAN)) {
      return;
    }
    Status status = state.plan().status();
    FirstHolder blocker = state.assessment().blocker();
    if (isTheSame(status, last.status) && Objects.equals(blocker, last.blocker)) {
      return;
    }
    last.status = status;
    last.blocker = blocker;
    if (acts) {
      state.plan().steps().stream()
          .map(Step::key)
          .distinct()
          .forEach(step -> about(state).log("{}", LogText.wouldTake(step.action(), step.path())));
    } else {
      about(state)
          .log("{}", new StatusText(layout.platform(), now.time()).of(status, blocker, null));
    }
  }

  /** The end of a retention is worked out anew at each look, and may shift a little. */
  private static boolean isTheSame(Status status, @Nullable Status last) {
    return status.equals(last)
        || (status instanceof Status.InRetention && last instanceof Status.InRetention);
  }

  /** Whoever unmounted it, a mount that was tried or reported gets a notice when it has gone. */
  private void followTeardown(SandboxState before, SandboxState state, Said last, Now now) {
    if (state.desired() != null && !state.isOver()) {
      last.awaitedMount = null;
      last.tearingDown = false;
    } else if (state.phase() instanceof Phase.Running
        && !(before.phase() instanceof Phase.Running)) {
      last.tearingDown = !state.node().hasOnlyFilesLeft();
      if (last.awaitedMount == null) {
        last.awaitedMount = firstToUnmount(state).orElse(null);
      }
    } else if (!state.isBeingChanged() && state.mounts().isEmpty() && !state.lingers()) {
      Duration age = state.timers().age(now.time());
      if (last.awaitedMount != null) {
        Notice notice = notice(state, last.awaitedMount, new Notice.Unmounted(age));
        if (overdue.isOverdue(state.id(), now.time())) {
          about(state).log("{}", NoticeText.of(notice, Reader.onNode(layout.platform())));
          heldBack.put(state.id(), notice);
        } else {
          tell(reporter -> reporter.happened(notice));
        }
        last.awaitedMount = null;
      }
      if (last.tearingDown && state.node().hasOnlyFilesLeft()) {
        last.tearingDown = false;
        tell(reporter -> reporter.tornDown(age));
      }
    }
  }

  /**
   * The outermost mount of the plan. A tmpfs that is detached is left out: it has its own notice.
   */
  private static Optional<HostPath> firstToUnmount(SandboxState state) {
    Set<HostPath> paths =
        state.plan().steps().stream()
            .filter(
                step ->
                    step instanceof Step.OnMount
                        && !(step instanceof Step.Isolate
                            || step instanceof Step.Cover
                            || step instanceof Step.DetachTmpfs))
            .map(Step::path)
            .collect(Collectors.toSet());
    return state.mounts().stream().map(Mount::point).filter(paths::contains).findFirst();
  }

  void reported(SandboxState state, Finding finding) {
    if (finding.reason() == Reason.UNMOUNT_STUCK
        && (!state.mounts().isEmpty() || state.lingers())) {
      said.computeIfAbsent(state.id(), id -> new Said()).awaitedMount = finding.path();
    }
  }

  void sendHeldBack(Instant now) {
    for (Notice notice : List.copyOf(heldBack.values())) {
      if (!overdue.isOverdue(notice.subject().id(), now)) {
        heldBack.remove(notice.subject().id());
        tell(reporter -> reporter.happened(notice));
      }
    }
  }

  void forget(String id) {
    said.remove(id);
  }

  private Notice notice(SandboxState state, HostPath path, Notice.What what) {
    return new Notice(state.subject(), layout.placeOf(path, state.sandbox().volumes()), what);
  }

  /** A reporter that fails must not hold up a teardown, nor the other reporters. */
  void tell(Consumer<Reporter> news) {
    for (Reporter reporter : reporters) {
      try {
        news.accept(reporter);
      } catch (RuntimeException bug) {
        LOG.error("a reporter failed", bug);
      }
    }
  }

  private static LoggingEventBuilder about(SandboxState state) {
    return LOG.atInfo()
        .addKeyValue("sandbox", state.verdict().name())
        .addKeyValue("id", state.id());
  }
}
