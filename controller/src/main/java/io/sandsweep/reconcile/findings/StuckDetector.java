package io.sandsweep.reconcile.findings;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.TaskState;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Reason;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Plan.Obstacle;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.NodeCommand;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.TracedHolder;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts into words why a sandbox does not go, and what to do about it. Pure. */
public record StuckDetector(
    Layout layout, Duration stuckAfter, Function<String, @Nullable String> names) {

  private static final String DATA_IS_SAFE = "sandsweep has not touched its data.";

  /**
   * Empty while nothing is wrong. While the cause is being found out, the {@code last} one stands.
   */
  public Optional<Finding> explain(SandboxState state, @Nullable Finding last, Instant now) {
    Optional<Outcome.Failed> failure = state.history().hardFailure();
    if (state.isOver() && failure.isPresent()) {
      return Optional.of(failed(state, failure.get(), now));
    }
    if (!state.isStuck(now) || state.assessment().inspection() instanceof Inspection.NotMade) {
      return Optional.empty();
    }
    if (!state.assessment().isCurrent()) {
      return Optional.ofNullable(last);
    }
    Optional<StuckMessages> lingering = StuckMessages.of(state, layout, stuckAfter);
    if (lingering.isPresent()) {
      StuckMessages left = lingering.get();
      return Optional.of(
          finding(
              Reason.UNMOUNT_STUCK,
              state,
              left.path(),
              left.summary(),
              left.holders(),
              left.advice(),
              now));
    }
    if (state.plan() instanceof Plan.Blocked blocked) {
      return Optional.of(blocked(state, blocked, now));
    }
    boolean unexplained =
        state.holders().foundAt().isEmpty()
            || (state.history().isBusy()
                && state.holders().byMount().isEmpty()
                && !state.holders().triedSince());
    if (state.isAboutToBeTried() || (!state.mounts().isEmpty() && unexplained)) {
      return Optional.ofNullable(last);
    }
    return Optional.of(
        state.mounts().isEmpty()
            ? cgroup(state, "", List.of(), notHeld(state, "remove"), now)
            : held(state, now));
  }

  private Finding failed(SandboxState state, Outcome.Failed failure, Instant now) {
    boolean cannotMove =
        failure.action() == Action.QUARANTINE && failure.errno().equals(Errno.EXDEV);
    String summary = "The step " + failure.action().label() + " failed: " + failure.message() + ".";
    String advice =
        cannotMove
            ? "Stranded files stay at " + failure.path() + ". Move or delete them by hand."
            : "sandsweep tries again every 30s.";
    return finding(Reason.TEARDOWN_FAILED, state, failure.path(), summary, List.of(), advice, now);
  }

  private Finding blocked(SandboxState state, Plan.Blocked blocked, Instant now) {
    List<Holder> helpless = blocked.holders().stream().filter(StuckDetector::cannotEnd).toList();
    if (!helpless.isEmpty() && !state.sandbox().cgroups().isEmpty()) {
      String advice = TracedHolder.remedies(trace(helpless), layout);
      return cgroup(state, " A task in it cannot end.", helpless, advice, now);
    }
    if (blocked.obstacle() == Obstacle.TASKS) {
      HostPath path =
          Stream.concat(state.sandbox().cgroups().stream(), state.sandbox().roots().stream())
              .findFirst()
              .orElse(HostPath.ROOT);
      String summary =
          "Processes still run in the "
              + layout.noun()
              + " "
              + Durations.format(stuckAfter)
              + " after it ended.";
      return finding(
          Reason.STRAY_PROCESSES,
          state,
          path,
          summary,
          blocked.holders(),
          "sandsweep touches nothing of it until they end. Stop them through their runtime.",
          now);
    }
    String cause =
        switch (blocked.obstacle()) {
          case UNREADABLE -> " It " + blocked.status() + ".";
          case OCCUPIED -> "";
          default -> " It is " + blocked.status() + ".";
        };
    String advice =
        switch (blocked.obstacle()) {
          case PROPAGATION ->
              DATA_IS_SAFE + " If that other mount can go too, unmount this one by hand.";
          case IN_USE ->
              ("sandsweep touches nothing of it until that ends. "
                      + TracedHolder.remedies(trace(blocked.holders()), layout))
                  .strip();
          default ->
              (DATA_IS_SAFE + " " + TracedHolder.remedies(trace(blocked.holders()), layout))
                  .strip();
        };
    if (state.node().hasOnlyFilesLeft()) {
      HostPath path = state.sandbox().roots().stream().findFirst().orElse(HostPath.ROOT);
      String summary = "The directory " + path + " cannot be cleaned up." + cause;
      return finding(Reason.DIRECTORY_STUCK, state, path, summary, blocked.holders(), advice, now);
    }
    if (state.mounts().isEmpty()) {
      return cgroup(state, cause, blocked.holders(), advice, now);
    }
    HostPath point =
        state.assessment().inspection() instanceof Inspection.Made seen
                && !seen.unmounts().refusals().isEmpty()
            ? seen.unmounts().refusals().keySet().iterator().next().point()
            : state.mounts().get(0).point();
    return mount(state, point, cause, blocked.holders(), advice, now);
  }

  /** A task that is merely blocked may be a busy one, seen in the middle of a write. */
  private static boolean cannotEnd(Holder task) {
    return task.detail() instanceof TaskState seen
        && seen.condition() != TaskState.Condition.BLOCKED;
  }

  private Finding held(SandboxState state, Instant now) {
    Optional<Mount> held =
        state.mounts().stream().filter(state.holders().byMount()::containsKey).findFirst();
    if (held.isEmpty()) {
      HostPath point =
          state.history().failures().stream()
              .map(Outcome::path)
              .findFirst()
              .orElse(state.mounts().get(0).point());
      String cause =
          state.history().isBusy()
              ? " It is busy, and has no visible holder among " + HolderSearch.SEARCHED + "."
              : "";
      return mount(state, point, cause, List.of(), notHeld(state, "unmount"), now);
    }
    List<Holder> holders = state.holders().of(held.get());
    String remedy = TracedHolder.remedies(trace(holders), layout);
    return mount(state, held.get().point(), "", holders, DATA_IS_SAFE + " " + remedy, now);
  }

  private static String notHeld(SandboxState state, String verb) {
    if (state.terms().policy().mode() == Mode.OBSERVE) {
      return "Nothing visible holds it. sandsweep only observes here; to "
          + verb
          + " it, "
          + NodeCommand.clean(state.id());
    }
    return state.history().isBusy()
        ? "sandsweep keeps trying."
            + (state.mounts().isEmpty()
                ? ""
                : " A blocked system call, a descriptor in transit, io_uring or an NFS export can"
                    + " hold it unseen.")
        : "Nothing visible holds it. sandsweep will " + verb + " it when the grace is over.";
  }

  private Finding mount(
      SandboxState state,
      HostPath point,
      String cause,
      List<Holder> holders,
      String advice,
      Instant now) {
    String summary =
        layout.describe(point)
            + " is still mounted after "
            + Durations.format(stuckAfter)
            + "."
            + cause;
    return finding(Reason.UNMOUNT_STUCK, state, point, summary, holders, advice, now);
  }

  private Finding cgroup(
      SandboxState state, String cause, List<Holder> holders, String advice, Instant now) {
    HostPath path = state.sandbox().cgroups().get(0);
    String busy =
        state.history().isBusy() ? " It looks empty, and the kernel still calls it busy." : "";
    String summary =
        "Cgroup "
            + path
            + " is still there after "
            + Durations.format(stuckAfter)
            + "."
            + cause
            + busy;
    return finding(Reason.CGROUP_STUCK, state, path, summary, holders, advice, now);
  }

  private Finding finding(
      Reason reason,
      SandboxState state,
      HostPath path,
      String summary,
      List<Holder> holders,
      String advice,
      Instant now) {
    return new Finding(
        reason,
        state.subject(),
        path,
        requireNonNullElse(state.timers().overSince(), now),
        // Not in the advice: it may come a retry later, and only a new summary makes a new event.
        state.assessment().refusal() == null
            ? summary
            : summary + " " + state.assessment().refusal() + ".",
        trace(holders),
        advice);
  }

  private List<TracedHolder> trace(List<Holder> holders) {
    return holders.stream().map(holder -> TracedHolder.trace(holder, layout, names)).toList();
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
