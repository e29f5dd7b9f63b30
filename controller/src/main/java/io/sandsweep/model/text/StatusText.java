package io.sandsweep.model.text;

import io.sandsweep.model.Action;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Remedy;
import io.sandsweep.model.Status;
import io.sandsweep.util.Durations;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts a sandbox's {@link Status} into whole sentences, for a shell on the node. */
public record StatusText(Platform platform, Instant now) {
  /** {@code holder} is who is in the way, if the status is that something is. */
  public String of(Status status, @Nullable FirstHolder holder, @Nullable ForceRefusal refusal) {
    return Sentences.join(
        status instanceof Status.Blocked blocked ? obstacle(blocked) : progress(status),
        holder == null
            ? ""
            : Sentences.of(
                status instanceof Status.ProcessesStillRun ? "Processes: %s." : "Held by %s.",
                HolderText.describe(holder)),
        refusal == null ? "" : of(refusal, platform));
  }

  public static String of(ForceRefusal refusal, Platform platform) {
    String use =
        switch (refusal.user()) {
          case OTHER_MOUNT -> "is also mounted somewhere else";
          case OTHER_SANDBOX ->
              "is still in use through a detached mount of another " + platform.noun();
          case DETACHED_MOUNT -> "is in use through a detached mount";
          case STAGING_MOUNT -> "is in use through its staging mount";
          case UNSEEN_PROCESS ->
              "may be in use by %s, whose files the kernel does not show"
                  .formatted(HolderText.pid(refusal.pid()));
        };
    return Sentences.of("sandsweep does not force the unmount, because the filesystem %s.", use);
  }

  private String progress(Status status) {
    Reader reader = Reader.onNode(platform);
    if (status instanceof Status.NeedsConfirmation doubt) {
      return Sentences.join(
          Sentences.of("sandsweep leaves this %s alone.", reader.noun()),
          new Remedy.Clean(doubt.subject(), List.of())
              .command()
              .map(it -> Sentences.of("If you are sure that it has stopped, %s.", reader.run(it)))
              .orElse(""));
    }
    if (status instanceof Status.NothingLeft) {
      return Sentences.of("Nothing of this %s is left on the node.", reader.noun());
    }
    if (status instanceof Status.DirectoryStillListed) {
      return Sentences.of("Only the directory is left, which is for %s to remove.", reader.agent());
    }
    if (status instanceof Status.FilesKept kept) {
      return Sentences.of("sandsweep keeps some of the files: %s.", kept.what());
    }
    if (status instanceof Status.InGrace grace) {
      return Sentences.of(
          "sandsweep gives %s another %s to finish the teardown.",
          reader.agent(), Durations.between(now, grace.until()));
    }
    if (status instanceof Status.InRetention retention) {
      return Sentences.of(
          "sandsweep removes the directory in %s, after its retention of %s.",
          Durations.between(now, retention.until()), Durations.format(retention.period()));
    }
    if (status instanceof Status.RetentionPaused paused) {
      return Sentences.of(
          "sandsweep keeps the directory. Its retention of %s does not count while %s.",
          Durations.format(paused.period()), paused.why());
    }
    if (status instanceof Status.RetentionOver) {
      return "The retention is over, and sandsweep is checking that nothing uses the directory.";
    }
    if (status instanceof Status.Ready ready) {
      return Sentences.of(
          "Ready for these steps: %s.",
          ready.steps().stream().map(Action::label).collect(Collectors.joining(", ")));
    }
    if (status instanceof Status.StepFailed failed) {
      return Sentences.of("The %s step failed: %s.", failed.step().label(), failed.error());
    }
    return Sentences.of(
        status instanceof Status.TearingDown
            ? "sandsweep is tearing this %s down."
            : "sandsweep leaves this %s alone.",
        reader.noun());
  }

  private String obstacle(Status.Blocked status) {
    String noun = platform.noun();
    if (status instanceof Status.CannotExamine failed) {
      return Sentences.of("sandsweep cannot examine this %s: %s.", noun, failed.error());
    }
    if (status instanceof Status.ProcessesStillRun) {
      return Sentences.of("sandsweep waits until no process runs in this %s.", noun);
    }
    if (status instanceof Status.ReportedRunning) {
      return Sentences.of("sandsweep waits, because the API says that this %s still runs.", noun);
    }
    if (status instanceof Status.FilesInUse) {
      return Sentences.of(
          "sandsweep waits, because this %s's files are mounted somewhere else.", noun);
    }
    if (status instanceof Status.FilesMayBeInUse) {
      return Sentences.of(
          "sandsweep waits, because a mount namespace that it cannot examine may use this %s's files.",
          noun);
    }
    if (status instanceof Status.HeldDirectory) {
      return "The directory cannot be removed, because it is in use.";
    }
    if (status instanceof Status.DirectoryMayBeHeld) {
      return "sandsweep keeps the directory, because a process that it cannot examine may use it.";
    }
    if (status instanceof Status.InTreeBind) {
      return "sandsweep leaves a volume mounted, because the kubelet needs that mount to detach the in-tree device.";
    }
    if (status instanceof Status.SharedMount shared) {
      return Sentences.of(
          "sandsweep leaves a volume mounted, because unmounting it would also unmount %s.",
          shared.victim());
    }
    if (status instanceof Status.RecordKept kept) {
      return Sentences.of(
          "sandsweep keeps the directory, because %s.", VolumeMessages.whyKept(kept.why()));
    }
    if (status instanceof Status.DetachedInUse detached) {
      return Sentences.of(
          "The mount at %s is detached, but its filesystem is still in use.", detached.path());
    }
    var hung = (Status.StepHangs) status;
    return Sentences.of("The %s step for %s has not returned.", hung.step().label(), hung.path());
  }
}
