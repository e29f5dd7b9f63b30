package io.sandsweep.model.text;

import io.sandsweep.model.Action;
import io.sandsweep.model.CommandLine;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.time.Duration;

/** Puts what has happened into words. */
public final class NoticeText {

  private NoticeText() {}

  public static String of(Notice notice, Reader reader) {
    var at = new Message.Context(notice.place(), reader);
    Notice.What what = notice.what();
    if (what instanceof Notice.FilesLost lost) {
      return lost(lost.hazard(), at);
    }
    if (what instanceof Notice.Quarantined moved) {
      return Sentences.of(
          "The files at %s (%s) may be somebody's only copy, so sandsweep moved them to the quarantine as %s. To see them, %s.",
          at.path(),
          Text.count(moved.bytes(), "byte"),
          moved.entry(),
          reader.run(CommandLine.listQuarantine()));
    }
    if (what instanceof Notice.Escalated escalated) {
      return escalated(escalated.step(), at);
    }
    if (what instanceof Notice.Unmounted unmounted) {
      return Sentences.of(
          "%s was unmounted after %s.", at.placeName(), Durations.format(unmounted.after()));
    }
    if (what instanceof Notice.TmpfsDetached) {
      return Sentences.of(
          "%s is in memory and was held, so sandsweep detached it. Its holder can go on using it. To see who held it, %s.",
          at.placeName(), reader.run(CommandLine.listHolders()));
    }
    return what instanceof Notice.RecordRestored
        ? Sentences.of(
            "The file %s was missing or damaged, so sandsweep wrote it back. The volume can now be released.",
            at.path())
        : Sentences.of("Removed %s, which %s had left behind.", at.path(), notice.subject().name());
  }

  /** For the end of a finding. */
  public static String ended(Reason reason, Duration after, HostPath path) {
    return "%s ended after %s: %s".formatted(reason.label(), Durations.format(after), path);
  }

  private static String lost(DataCause hazard, Message.Context at) {
    if (hazard instanceof DataCause.MesosCollected) {
      return Sentences.of(
          "Files were lost: %s. sandsweep had not protected them in time. Restore them from a backup.",
          DataMessages.collected(at));
    }
    String loss =
        hazard instanceof DataCause.DeletedThrough
            ? "the kubelet has deleted the files on that filesystem"
            : "the files that were written to "
                + at.path()
                + " have been deleted with that directory";
    return Sentences.of(
        "Files were lost: %s, and %s. sandsweep had not protected them in time. Restore them from a backup.",
        DataMessages.describe(hazard, at), loss);
  }

  private static String escalated(Action step, Message.Context at) {
    return switch (step) {
      case COVER ->
          Sentences.of(
              "%s cannot be unmounted yet, so sandsweep covered it with an empty, read-only mount (cover). The Mesos agent can no longer delete its files. A process that still uses that path keeps its open files, and can open no others.",
              at.placeName());
      case LAZY ->
          Sentences.of(
              "%s was detached (lazy). Its holders can still write to it, so sandsweep reports it until they let go.",
              at.placeName());
      case FORCE ->
          Sentences.of(
              "%s was forced (force): the requests to its server were aborted, and unwritten data is lost.",
              at.placeName());
      case KILL ->
          Sentences.of(
              "The processes that were left in the %s's cgroups were sent SIGKILL (kill).",
              at.noun());
      case UNPUBLISH ->
          Sentences.of(
              "%s was unpublished by its driver, at sandsweep's request (unpublish).",
              at.placeName());
      default -> throw new IllegalArgumentException(step.name());
    };
  }
}
