package io.sandsweep.sandbox.status;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.TaskState;
import io.sandsweep.model.Report;
import io.sandsweep.sandbox.Layout;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A holder, traced to the sandbox that it runs in.
 *
 * @param noun what its orchestrator calls a sandbox
 * @param sandbox that sandbox's name; null for a process of the host
 */
public record TracedHolder(Holder holder, String noun, @Nullable String sandbox) {
  private static final int REMEDIES_GIVEN = 3;

  public static TracedHolder trace(
      Holder holder, Layout layout, Function<String, @Nullable String> names) {
    Optional<String> id = layout.ownerOf(holder.cgroups());
    return new TracedHolder(holder, layout.noun(), id.map(names).or(() -> id).orElse(null));
  }

  /** "filebeat (pid 4121, pod logging/filebeat-x7k2p): open file wal/0001.log". */
  public String describe(Predicate<String> mayName) {
    String detail = holder.detail() == null ? "" : " " + holder.detail().phrase();
    String what =
        holder.how() == Holder.How.UNSEEN
            ? holder.how().phrase() + ", since" + detail
            : holder.how().phrase() + " " + holder.path() + detail;
    if (holder.pid() == 0) {
      return what;
    }
    if (sandbox != null && !mayName.test(sandbox)) {
      return "a process (pid "
          + holder.pid()
          + ") of another "
          + noun
          + ": "
          + holder.how().phrase();
    }
    String who =
        holder.command()
            + " (pid "
            + holder.pid()
            + (sandbox == null ? "" : ", " + noun + " " + sandbox)
            + ")";
    if (holder.how() == Holder.How.TASK) {
      return detail.isEmpty() ? who : who + "," + detail;
    }
    return who + ": " + what;
  }

  /** What makes this kind of holder let go. It names no sandbox, so any reader may see it. */
  public String remedy(Layout layout) {
    if (holder.detail() instanceof Holder.OfLoop loop) {
      return "Stop what uses the loop device, then run: losetup -d " + loop.device() + ".";
    }
    if (holder.detail() instanceof Holder.KeptBy kept && kept.isBind()) {
      return "Unmount the bind that keeps that namespace alive.";
    }
    if (holder.detail() instanceof TaskState task) {
      return task.condition() == TaskState.Condition.FROZEN
          ? "Unless a checkpoint or a backup froze it, thaw its cgroup or the parent that is frozen: a frozen task does not run, and on cgroup v1 does not die."
          : "No signal ends that wait. Restore the storage that it waits for, or reboot the node.";
    }
    String end = sandbox == null ? "Stop that process" : "Restart that " + noun;
    return switch (holder.how()) {
      case FILE, CWD, ROOT, PROGRAM, MAP, LOOP ->
          end
              + (sandbox == null
                  ? ", or make it let go."
                  : ", or keep it out of " + layout.home() + ".");
      case SOCKET ->
          end + ", or make it close the socket: deleting the socket's file is not enough.";
      case SWAP -> "If the node has the memory to spare, run swapoff on that file.";
      case OVERLAY -> "Stop what uses that overlay, then unmount it.";
      case MOUNT ->
          holder.pid() == 0
              ? "Unmount that mount first."
              : end + ", or unmount it in its namespace.";
      // An unmount that was kept from propagating leaves a copy whatever the holder's settings.
      case COPY ->
          "%s. If it does not receive the host's unmounts yet, %s."
              .formatted(
                  end,
                  sandbox == null
                      ? "run mount --make-rslave / in its namespace when it starts"
                      : layout.howToReceiveUnmounts());
      case REFERENCE ->
          "Find out what made that mount, and unmount it on the node if nothing uses it.";
      case DEVICE ->
          "If lsblk on the node shows that device unused, close it with the tool that made it"
              + " (cryptsetup, multipath or vgchange).";
      case NAMESPACE -> end + ", or make it close that descriptor.";
      case UNSEEN ->
          holder.detail() == Holder.Unseen.PART_OF_TABLE
              ? "Let sandsweep call setns, with CAP_SYS_CHROOT. Failing that: " + end + "."
              : "See what it has mounted in /proc/%d/mountinfo on the node. If it can go: %s."
                  .formatted(holder.pid(), end);
      case TASK -> "Stop it through its runtime.";
    };
  }

  public Report.HolderView view(Layout layout) {
    return new Report.HolderView(
        holder.pid(),
        holder.command(),
        holder.how().label(),
        holder.path().toString(),
        sandbox,
        holder.detail() == null ? null : holder.detail().phrase(),
        describe(name -> true),
        remedy(layout));
  }

  public static String remedies(List<TracedHolder> tracedHolders, Layout layout) {
    return tracedHolders.stream()
        .limit(REMEDIES_GIVEN)
        .map(traced -> traced.remedy(layout))
        .distinct()
        .collect(Collectors.joining(" "));
  }
}
