package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.reconcile.plan.MountSharing;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts into words what sandsweep's own calls have done, or left behind. Pure. */
public record StuckMessages(HostPath path, String summary, List<Holder> holders, String advice) {

  /** A detached mount that lives on, or else a call that has not returned. */
  public static Optional<StuckMessages> of(SandboxState state, Layout layout, Duration stuckAfter) {
    return state.assessment().unreleased().stream()
        .findFirst()
        .map(held -> unreleased(held, layout))
        .or(
            () ->
                state.history().hungSteps().stream()
                    .findFirst()
                    .map(call -> hung(call, state.mounts(), layout, stuckAfter)));
  }

  /** The message of an {@code Escalated} notice. */
  public static String of(Outcome.Done done, Layout layout) {
    String mount = layout.describe(done.path());
    return switch (done.action()) {
      case LAZY ->
          mount
              + " was detached (lazy). Its holders can still write to it, so sandsweep reports it until it is released.";
      case FORCE ->
          mount
              + " was forced (force): the requests to its server were aborted, and unwritten data is lost.";
      case KILL ->
          "The processes left in the " + layout.noun() + "'s cgroups were sent SIGKILL (kill).";
      case UNPUBLISH ->
          mount + " was unpublished by its driver, at sandsweep's request (unpublish).";
      default -> throw new IllegalArgumentException(done.action() + " is no escalation");
    };
  }

  /** The message of a {@code DataLost} notice. */
  public static String ofLoss(Hazard hazard) {
    String loss =
        hazard.kind() == Hazard.Kind.DELETED_THROUGH
            ? "the kubelet has deleted the files on it"
            : "the files that were written to "
                + hazard.path()
                + " have been deleted with that directory";
    return "Files were lost: %s, and %s. sandsweep had not protected them in time. Restore them from a backup."
        .formatted(hazard.what(), loss);
  }

  private static StuckMessages unreleased(MountSharing.Unreleased held, Layout layout) {
    HostPath path = HostPath.parse(held.mount().path());
    return new StuckMessages(
        path,
        layout.describe(path)
            + " is detached, and not yet released."
            + (held.holders().isEmpty()
                ? " No process shows a hold on it, and the kernel still lists its filesystem."
                : ""),
        held.holders(),
        "The mount table no longer shows it. Do not detach its disk, or use the volume elsewhere, until its holders have let go.");
  }

  private static StuckMessages hung(
      Step.OnMount call, List<Mount> mounts, Layout layout, Duration stuckAfter) {
    // The call waits for the mount itself, or for one above it on the way there.
    String served =
        Stream.concat(mounts.stream(), Stream.of(call.mount()))
            .filter(mount -> call.path().isWithin(mount.point()))
            .map(mount -> mount.type() + " from " + mount.origin())
            .distinct()
            .collect(Collectors.joining(", then "));
    String where =
        mounts.stream().anyMatch(call::is)
            ? " is still mounted after " + Durations.format(stuckAfter)
            : " has left the mount table";
    return new StuckMessages(
        call.path(),
        layout.describe(call.path())
            + where
            + ". The unmount has not returned ("
            + served
            + "): it is hung, or still writing.",
        List.of(),
        "sandsweep has not touched its data. Check that server or device.");
  }
}
