package io.sandsweep.model.text;

import io.sandsweep.model.PodCause;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import java.util.List;

/** The messages of each {@link PodCause}. */
final class PodMessages {
  static final String NO_FORCE = "Force-deleting the pod only hides this.";
  private static final int NAMED = 3;

  private PodMessages() {}

  static void addTo(CauseMessages all) {
    all.add(
        PodCause.KubeletSilent.class,
        (cause, at) ->
            Message.of(
                    "The kubelet of this node has stopped reporting, and only the kubelet can finish a pod.")
                .advising("Check on the node that the kubelet runs and can reach the API server.")
                .advising(NO_FORCE));

    all.add(
        PodCause.DriverDown.class,
        (cause, at) ->
            Message.of(
                    "The CSI driver %s is down, so the kubelet cannot release %s. %s",
                    at.driver(),
                    at.placeName(),
                    cause.socket() == null
                        ? "The driver is not registered on this node."
                        : "Nothing listens on " + cause.socket() + ".")
                .advising("Once the driver runs again, the kubelet finishes by itself.")
                .advising(NO_FORCE));
    all.add(PodCause.RecordLost.class, PodMessages::recordLost);
    all.add(
        PodCause.VolumeProtected.class,
        (cause, at) ->
            Message.of(
                    "sandsweep keeps the kubelet away from a volume, because the kubelet could have deleted somebody's files there. Its marker is %s.",
                    at.path())
                .advising(
                    "In clean mode, sandsweep removes the marker once those files are safe."));
    all.add(
        PodCause.Kept.class,
        (cause, at) ->
            Message.of(
                    "The pod still has a mount, and an operator has told sandsweep to keep away from it.")
                .advising(
                    "When you have finished examining the pod, end that with sandsweep's keep --undo."));
    all.add(
        PodCause.VolumesNotBegun.class,
        (cause, at) ->
            Message.of(
                    "The pod's containers have stopped, but the kubelet has not begun to remove its volumes. The runtime or the network plugin is probably failing.")
                .advising(
                    "Look for FailedKillPod among the pod's events, and search the kubelet's log for the pod's name."));
    all.add(
        PodCause.UnpublishPending.class,
        (cause, at) ->
            Message.of(
                    "The CSI driver %s has not released %s, though the volume is no longer mounted.",
                    at.driver(), at.placeName())
                .advising(
                    "Look for NodeUnpublishVolume there, and for UnmountVolume in the kubelet's log.")
                .advising(NO_FORCE));
    all.add(
        PodCause.WaitingForKubelet.class,
        (cause, at) ->
            Message.of(
                "Nothing blocks %s any more. The kubelet should finish with it at its next try, within %s.",
                at.place().volume() == null ? "the pod" : at.placeName(),
                Durations.format(cause.atMost())));
    all.add(
        PodCause.Finalizers.class,
        (cause, at) ->
            Message.of("The pod waits for its finalizers: %s.", String.join(", ", cause.names()))
                .advising(
                    "Find out why the controller that owns each finalizer has not removed it. Removing one by hand skips that controller's clean-up."));
    all.add(
        PodCause.Unexplained.class,
        (cause, at) ->
            Message.of(
                    "The pod is still Terminating, and sandsweep cannot tell why. It has no finalizer, running container, mount or CSI volume.%s%s",
                    cause.nodeIsReady() ? "" : " The Node is not Ready.",
                    cause.unusedVolumes().isEmpty()
                        ? ""
                        : " It may wait for a volume that is still attached: "
                            + Sentences.list(cause.unusedVolumes(), NAMED)
                            + ".")
                .advising(
                    "Search the kubelet's log for the pod's name, and see whether crictl pods on the node still lists it."));
  }

  private static Message recordLost(PodCause.RecordLost cause, Message.Context at) {
    List<HostPath> strangers = cause.strangers().stream().map(HostPath::name).toList();
    Message message =
        Message.of(
            "The vol_data.json of %s is missing or damaged, so the kubelet cannot tell which driver to call.%s",
            at.placeName(),
            strangers.isEmpty()
                ? ""
                : " The kubelet loses that file again for as long as other files lie beside it: "
                    + Sentences.list(strangers, NAMED)
                    + ".");
    if (!cause.canBeRestored()) {
      message =
          message.advising(
              "On the node, %swrite %s/vol_data.json with the PersistentVolume's driverName, volumeHandle and specVolID.",
              strangers.isEmpty() ? "" : "move those files away first. Then ", at.path());
    }
    return message.advising(
        "Do not restart the kubelet before the file is back: it would forget the volume.");
  }
}
