package io.sandsweep.model.text;

import io.sandsweep.model.CommandLine;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.Platform;
import io.sandsweep.model.ProcessRole;
import io.sandsweep.model.Remedy;
import java.util.List;
import java.util.Optional;

/** Puts remedies into words. */
public final class RemedyText {
  private static final int USERS_NAMED = 3;
  private static final String MAKE_SLAVE =
      "To prevent this, have it run mount --make-rslave / in its namespace when it starts.";

  private RemedyText() {}

  /** Whole sentences, with the command in backquotes. */
  public static String of(Remedy remedy, Reader reader) {
    return ending(
        remedy,
        reader,
        commandFor(remedy, reader).map(it -> ": " + reader.run(it)).orElse("") + ".");
  }

  /** With no command, for a record that outlives the pod or process that one would name. */
  public static String ofAny(Remedy remedy, Reader reader) {
    return ending(remedy, reader, ".");
  }

  private static String ending(Remedy remedy, Reader reader, String run) {
    if (remedy instanceof Remedy.RestartSandbox restart) {
      return Sentences.join(
          "Restart the holder's " + reader.noun() + run, prevention(restart, reader));
    }
    if (remedy instanceof Remedy.RestartService restart) {
      return Sentences.join(
          "Restart the holder's service" + run, restart.hasACopy() ? MAKE_SLAVE : "");
    }
    if (remedy instanceof Remedy.StopProcess stop) {
      return Sentences.join(
          "Make that process let go, or stop it" + run, stop.hasACopy() ? MAKE_SLAVE : "");
    }
    if (remedy instanceof Remedy.SpareProcess spare) {
      return spare(spare.role(), reader);
    }
    if (remedy instanceof Remedy.UndoHold undo) {
      return undo(undo);
    }
    if (remedy instanceof Remedy.DetachLoop) {
      return "Stop what uses the loop device, then detach it" + run;
    }
    if (remedy instanceof Remedy.Unmount) {
      return "Unmount it" + run;
    }
    if (remedy instanceof Remedy.RemoveMap) {
      return "If the volume has left this node, remove the map" + run;
    }
    if (remedy instanceof Remedy.KillContainer) {
      return "If the hook need not finish, end the container" + run;
    }
    if (remedy instanceof Remedy.KillProcesses kill) {
      return (kill.pids().size() == 1 ? "End that process" : "End those processes") + run;
    }
    if (remedy instanceof Remedy.ResumeProcess) {
      return "Let that process continue" + run;
    }
    if (remedy instanceof Remedy.ReadDriverLog log) {
      return log.pod() == null || !reader.mayName().test(log.pod())
          ? "Check that the pod of the driver %s runs on this node, and read its log."
              .formatted(log.driver())
          : "Read the log of the driver's pod " + log.pod() + run;
    }
    if (remedy instanceof Remedy.CleanMeanwhile) {
      return Sentences.join(
          "A restarted holder may take hold again before the kubelet's next try, so first have sandsweep wait for it"
              + run,
          reader.node() == null ? "" : "If the holder is a pod, that offers to evict it.");
    }
    return remedy instanceof Remedy.Release
        ? "Cordon the node, then have the driver unstage the volume" + run
        : "Have sandsweep finish the teardown" + run;
  }

  /** Empty if the command would name a sandbox that the reader may not see. */
  static Optional<CommandLine> commandFor(Remedy remedy, Reader reader) {
    String named = null;
    if (remedy instanceof Remedy.RestartSandbox restart) {
      named = restart.sandbox();
    } else if (remedy instanceof Remedy.ReadDriverLog log) {
      named = log.pod();
    }
    boolean isOfUse =
        named == null || (reader.mayName().test(named) && reader.platform() == Platform.KUBERNETES);
    return remedy.command().filter(it -> isOfUse);
  }

  private static String prevention(Remedy.RestartSandbox restart, Reader reader) {
    if (!restart.hasACopy()) {
      return "To prevent this, keep it from opening files on that mount.";
    }
    // An unmount that was kept from propagating leaves a copy whatever the holder's settings.
    return reader.platform() == Platform.KUBERNETES
        ? "If its hostPath mount lacks mountPropagation: HostToContainer, set that."
        : "If its mount of the node's directory lacks the option rslave, set that.";
  }

  private static String spare(ProcessRole role, Reader reader) {
    if (role instanceof ProcessRole.NodeAgent) {
      return "The holder is %s itself, so do not stop it. It lets go when its scan of the volume ends. If it does not, check the volume's storage."
          .formatted(reader.agent());
    }
    if (role instanceof ProcessRole.ContainerRuntime) {
      return "The holder is part of the container runtime, which other workloads need. Read its log, and drain the node before you stop it.";
    }
    if (role instanceof ProcessRole.StorageDriver) {
      return "The holder is a CSI driver, and restarting it can break the volumes that it serves. Read its log to see why it does not let go.";
    }
    if (role instanceof ProcessRole.FilesystemDaemon daemon) {
      List<String> users = daemon.users().stream().filter(reader.mayName()).toList();
      return "The holder serves a filesystem%s, and stopping it would break that. Stop the %ss that use the filesystem first: the holder then exits by itself."
          .formatted(
              users.isEmpty() ? "" : " for " + Sentences.list(users, USERS_NAMED), reader.noun());
    }
    return "The holder is the node's init process, which cannot be stopped. Find the unit that uses the path, and stop that.";
  }

  private static String undo(Remedy.UndoHold hold) {
    if (hold.detail() instanceof HolderDetail.KeptBy) {
      return "Unmount the bind that keeps that namespace alive.";
    }
    if (hold.detail() instanceof HolderDetail.TaskState task) {
      return task.condition() == HolderDetail.TaskState.Condition.FROZEN
          ? "Unless a checkpoint or a backup froze it, thaw its cgroup or the parent that is frozen. A frozen process does not run, and on cgroup v1 it does not die either."
          : "No signal ends that wait. Restore the storage that the process waits for, or reboot the node.";
    }
    return switch (hold.how()) {
      case SWAP -> "If the node has the memory to spare, run swapoff on that file.";
      case OVERLAY -> "Stop what uses that overlay, then unmount it.";
      case REFERENCE ->
          "Find out what made that second mount, and unmount it on the node if nothing uses it.";
      case DEVICE ->
          "If lsblk on the node shows that device unused, close it with the tool that made it (cryptsetup, multipath or vgchange).";
      case TASK -> "Stop the process through its container runtime.";
      case UNSEEN ->
          hold.detail() == HolderDetail.Unseen.PART_OF_TABLE
              ? "Give sandsweep CAP_SYS_CHROOT, so that it can examine that namespace."
              : "Read /proc/%d/mountinfo on the node to see what the process has mounted, and stop it if it can go."
                  .formatted(hold.pid());
      default -> "Unmount that mount first.";
    };
  }
}
