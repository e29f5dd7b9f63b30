package io.sandsweep.model.text;

import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Remedy;
import io.sandsweep.model.Report;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts holders into words. */
public final class HolderText {
  /** What a full search covers, for when it finds nothing. */
  public static final String SEARCHED =
      "the open files, directories, programs, mappings and sockets of every thread in every mount"
          + " namespace, loop devices and swap files";

  /** How many holders a finding's message names. */
  public static final int HOLDERS_NAMED = 3;

  private HolderText() {}

  /** "filebeat (pid 4121, pod logging/filebeat-x7k2p): open file wal/0001.log". */
  public static String describe(TracedHolder holder, Reader reader) {
    String hold = hold(holder.how(), holder.path(), holder.detail());
    if (holder.pid() == 0) {
      return hold;
    }
    String who = process(holder, reader);
    if (isHidden(holder, reader)) {
      return who + ": " + phrase(holder.how());
    }
    if (holder.how() == HolderKind.TASK) {
      return holder.detail() == null ? who : who + ", " + phrase(holder.detail());
    }
    return who + ": " + hold;
  }

  /** "filebeat (pid 4121, pod logging/filebeat-x7k2p)". */
  public static String process(TracedHolder holder, Reader reader) {
    String sandbox = holder.sandbox();
    return isHidden(holder, reader)
        ? "a process (%s) of another %s".formatted(pid(holder.pid()), reader.noun())
        : "%s (%s%s)"
            .formatted(
                holder.command(),
                pid(holder.pid()),
                sandbox == null ? "" : ", " + reader.noun() + " " + sandbox);
  }

  private static boolean isHidden(TracedHolder holder, Reader reader) {
    String sandbox = holder.sandbox();
    return sandbox != null && !reader.mayName().test(sandbox);
  }

  /** "filebeat (pid 4121) and others". */
  public static String describe(FirstHolder holder) {
    return holder.name()
        + (holder.pid() == 0 ? "" : " (" + pid(holder.pid()) + ")")
        + (holder.hasOthers() ? " and others" : "");
  }

  public static String pid(int pid) {
    return "pid " + pid;
  }

  /** The first few, and how many more there are. */
  public static String describe(List<TracedHolder> holders, Reader reader) {
    String named =
        holders.stream()
            .limit(HOLDERS_NAMED)
            .map(it -> describe(it, reader))
            .collect(Collectors.joining("; "));
    int more = holders.size() - HOLDERS_NAMED;
    return more > 0 ? named + "; and " + more + " more" : named;
  }

  /** "open file wal/0001.log in thread 4130". */
  public static String hold(HolderKind how, HostPath path, @Nullable HolderDetail detail) {
    String more = detail == null ? "" : " " + phrase(detail);
    return how == HolderKind.UNSEEN
        ? phrase(how) + ", since" + more
        : phrase(how) + " " + path + more;
  }

  public static Report.HolderView view(TracedHolder holder, Reader reader) {
    return new Report.HolderView(
        holder.pid(),
        holder.command(),
        holder.how().label(),
        holder.path().toString(),
        holder.sandbox(),
        holder.owner().sandboxId(),
        holder.detail() == null ? null : phrase(holder.detail()),
        describe(holder, reader),
        RemedyText.of(Remedy.against(holder), reader),
        Remedy.against(holder).name());
  }

  private static String phrase(HolderKind how) {
    return switch (how) {
      case FILE -> "open file";
      case CWD -> "working directory";
      case ROOT -> "root directory";
      case PROGRAM -> "program";
      case MAP -> "mapped file";
      case SOCKET -> "bound socket";
      case LOOP -> "backing file";
      case SWAP -> "swap file";
      case OVERLAY -> "layer";
      case MOUNT, NAMESPACE -> "mount";
      case COPY -> "private copy";
      case TASK -> "task in cgroup";
      case REFERENCE -> "second mount";
      case DEVICE -> "stacked device";
      case UNSEEN -> "possible holder";
    };
  }

  public static String phrase(HolderDetail detail) {
    if (detail instanceof HolderDetail.InThread thread) {
      return "in thread " + thread.id();
    }
    if (detail instanceof HolderDetail.OfLoop loop) {
      return "of " + loop.device();
    }
    if (detail instanceof HolderDetail.OfOverlay overlay) {
      return "of the overlay at "
          + overlay.point()
          + (overlay.isResolved() ? "" : " (that path may mean this place)");
    }
    if (detail instanceof HolderDetail.ThroughDetachedMount through) {
      return "through a detached mount"
          + (through == HolderDetail.ThroughDetachedMount.FOUND
              ? ""
              : " (this directory has too many files to rule that out)");
    }
    if (detail instanceof HolderDetail.KeptBy kept) {
      return "in a namespace kept alive by "
          + (kept.isBind() ? "the bind at " + kept.file() : "descriptor " + kept.file().name());
    }
    if (detail instanceof HolderDetail.TaskState task) {
      return phrase(task);
    }
    return switch ((HolderDetail.Unseen) detail) {
      case LINKS -> "the kernel does not show its files";
      case TABLE_TOO_LARGE -> "its mount table is too large, or changes too fast, to be examined";
      case PART_OF_TABLE ->
          "it shows only a part of its mount namespace, which sandsweep may not join";
    };
  }

  private static String phrase(HolderDetail.TaskState task) {
    String condition =
        switch (task.condition()) {
          case UNKILLABLE -> "cannot die, blocked on I/O";
          case FROZEN -> "frozen";
          case BLOCKED -> "blocked on I/O";
        };
    return "%s: thread %d is in state %s%s"
        .formatted(
            condition,
            task.thread(),
            task.state(),
            task.waitChannel().isEmpty() ? "" : " in " + task.waitChannel());
  }
}
