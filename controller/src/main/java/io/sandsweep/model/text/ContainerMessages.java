package io.sandsweep.model.text;

import io.sandsweep.model.ContainerCause;
import io.sandsweep.util.Durations;

/** The messages of each {@link ContainerCause}. */
final class ContainerMessages {
  private ContainerMessages() {}

  static void addTo(CauseMessages all) {
    all.add(
        ContainerCause.TaskCannotEnd.class,
        (cause, at) ->
            Message.of(
                "A process of the %s cannot exit, so its container cannot stop.", at.noun()));
    all.add(
        ContainerCause.ShimStopped.class,
        (cause, at) ->
            Message.of(
                    "The container runtime cannot stop the pod, because a signal has stopped the pod's shim, the process that runs its containers.")
                .advising("Restarting the runtime does not help, because shims outlive it."));
    all.add(
        ContainerCause.ShimHung.class,
        (cause, at) ->
            Message.of(
                    "The container runtime cannot stop the pod, because the pod's shim, the process that runs its containers, hangs.")
                .advising(
                    "The runtime cleans up the pod's containers once the shim answers or exits. No other pod uses that shim."));
    all.add(
        ContainerCause.RuntimeMountHeld.class,
        (cause, at) ->
            Message.of(
                "The container runtime cannot remove a container, because its mount at %s is busy.",
                at.path()));
    all.add(
        ContainerCause.PreStopHookRuns.class,
        (cause, at) ->
            Message.of(
                    "The kubelet still waits for the preStop hook of container \"%s\". The grace period was shortened after the hook began, but the kubelet keeps to the first one, of %s.",
                    cause.container(), Durations.format(cause.firstGracePeriod()))
                .advising("The kubelet goes on as soon as the hook ends."));
    all.add(
        ContainerCause.ContainerHasNoProcess.class,
        (cause, at) ->
            Message.of(
                    "The container runtime reports a running container, but the pod has no process. The runtime has missed the container's exit.")
                .advising(
                    "Restart the container runtime on the node. containerd and CRI-O keep other pods running meanwhile. Docker does so only with live-restore, so otherwise drain the node first."));
    all.add(
        ContainerCause.ContainerStopFails.class,
        (cause, at) ->
            Message.of(
                    "The container runtime fails to stop a container. The kubelet reports: \"%s\"",
                    cause.message())
                .advising("Read the container runtime's log on the node.")
                .advising(PodMessages.NO_FORCE));
    all.add(
        ContainerCause.NetworkTeardownFails.class,
        (cause, at) ->
            Message.of(
                    "The containers have stopped, but the runtime or the network plugin fails to remove the pod's network. The kubelet reports: \"%s\"",
                    cause.message())
                .advising(
                    "Read the log of the network plugin on this node, and fix that error. The kubelet keeps trying. Force-deleting the pod may leak its IP address."));
    all.add(
        ContainerCause.ProcessesStillRun.class,
        (cause, at) ->
            Message.of("Processes still run in the %s, which should have ended.", at.noun())
                .advising("sandsweep leaves the %s alone until they exit.", at.noun()));
    all.add(
        ContainerCause.ReportedRunning.class,
        (cause, at) ->
            Message.of("%s reports that the %s is still running.", at.agent(), at.noun())
                .advising(
                    "Read the log of %s on the node to see why it cannot stop the %s.",
                    at.agent(), at.noun()));
  }
}
