package io.sandsweep.model;

import static io.sandsweep.model.Certainty.ASSUMED;
import static io.sandsweep.model.Certainty.DEDUCED;
import static io.sandsweep.model.Certainty.REPORTED;
import static io.sandsweep.model.Reason.CGROUP_STUCK;
import static io.sandsweep.model.Reason.LEAKED_RUNTIME_MOUNT;
import static io.sandsweep.model.Reason.POD_OVERDUE;
import static io.sandsweep.model.Reason.STRAY_PROCESSES;
import static io.sandsweep.model.Stage.CONTAINERS;

import java.time.Duration;
import java.util.List;

/** A sandbox's containers, or the runtime's sandbox around them, do not stop. */
public sealed interface ContainerCause extends Cause {
  /** A process is frozen, or has been killed and waits for I/O. */
  @Rank(reason = CGROUP_STUCK, stage = CONTAINERS)
  record TaskCannotEnd() implements ContainerCause {}

  /** The holder is the pod's shim, which a signal has stopped. */
  @Rank(reason = POD_OVERDUE, stage = CONTAINERS)
  record ShimStopped() implements ContainerCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.pids().stream().<Remedy>map(Remedy.ResumeProcess::new).toList();
    }
  }

  /** The holder is the pod's shim. It is frozen, waits in the kernel, or does not reap a child. */
  @Rank(reason = POD_OVERDUE, stage = CONTAINERS)
  record ShimHung() implements ContainerCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      boolean takesSignals = situation.holders().stream().allMatch(it -> it.detail() == null);
      return takesSignals ? situation.killHolders() : situation.releaseHolders();
    }
  }

  /** The runtime cannot unmount a container's root filesystem, or an image volume. */
  @Rank(reason = LEAKED_RUNTIME_MOUNT, stage = CONTAINERS)
  record RuntimeMountHeld() implements ContainerCause {}

  /** The grace period was cut short after the hook began. The holders are the container's. */
  @Rank(reason = POD_OVERDUE, stage = CONTAINERS, certainty = DEDUCED)
  record PreStopHookRuns(String container, Duration firstGracePeriod) implements ContainerCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      List<Integer> pids = situation.pids();
      return pids.isEmpty() ? List.of() : List.of(new Remedy.KillContainer(pids));
    }
  }

  /** The kubelet says that a container runs, and the pod's cgroups are empty. */
  @Rank(reason = POD_OVERDUE, stage = CONTAINERS, certainty = DEDUCED)
  record ContainerHasNoProcess() implements ContainerCause {}

  /** {@code message} is from the kubelet's FailedKillPod event, and is untrusted. */
  @Rank(reason = POD_OVERDUE, stage = CONTAINERS, certainty = REPORTED)
  record ContainerStopFails(String message) implements ContainerCause {}

  /** The same, where the containers have stopped, and the sandbox or its network does not. */
  @Rank(reason = POD_OVERDUE, stage = CONTAINERS, certainty = REPORTED)
  record NetworkTeardownFails(String message) implements ContainerCause {}

  @Rank(reason = STRAY_PROCESSES, stage = CONTAINERS, certainty = ASSUMED)
  record ProcessesStillRun() implements ContainerCause {}

  /** The orchestrator says so, and nothing on the node tells more. */
  @Rank(reason = POD_OVERDUE, stage = CONTAINERS, certainty = ASSUMED)
  record ReportedRunning() implements ContainerCause {}
}
