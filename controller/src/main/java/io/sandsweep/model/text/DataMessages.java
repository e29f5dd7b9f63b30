package io.sandsweep.model.text;

import io.sandsweep.model.DataCause;
import io.sandsweep.model.Filesystem;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.util.HostPath;

/** The messages of each {@link DataCause}. */
public final class DataMessages {
  private static final String PROTECTION =
      "In clean mode, sandsweep protects these files when the pod ends.";

  private DataMessages() {}

  static void addTo(CauseMessages all) {
    all.add(
        DataCause.ForeignMount.class,
        (cause, at) ->
            Message.of(
                    "%s. When the pod ends, the kubelet will delete the files on that filesystem.",
                    describe(cause, at))
                .advising(
                    "Unmount it on the node before the pod is deleted, is evicted or finishes.")
                .advising(PROTECTION));
    all.add(
        DataCause.DeletedThrough.class,
        (cause, at) ->
            Message.of(
                    "%s. The kubelet has deleted the files on that filesystem, and deletes new ones at each retry.",
                    describe(cause, at))
                .advising("Unmount it on the node before you restore the files."));
    all.add(
        DataCause.CoveredFiles.class,
        (cause, at) ->
            Message.of(
                    "%s at %s. They are on the node's own disk and may be the only copy. The volume's driver may delete them with the pod.",
                    describe(cause, at), at.path())
                .advising(
                    "A container that started while the volume was not mounted still writes there.")
                .advising(PROTECTION));
    all.add(
        DataCause.StrandedFiles.class,
        (cause, at) ->
            Message.of(
                    "%s is not mounted, and its directory %s holds files. They may be the only copy, and %s or the volume's driver may delete them.",
                    at.placeName(), at.path(), at.agent())
                .advising(
                    cause.mayClean()
                        ? "That moves the files to the quarantine, and deletes none of them."
                        : "Copy the files out on the node."));
    all.add(
        DataCause.NotMounted.class,
        (cause, at) ->
            Message.of(
                    "%s at %s, though the pod is running. A container that has started since then writes to the node's own disk.",
                    describe(cause, at), at.path())
                .advising(
                    "Copy out any files in that directory, because the volume's driver may delete them with the pod. Then delete the pod, so that the next one gets the volume.")
                .advising(PROTECTION));
    all.add(
        DataCause.NotStaged.class,
        (cause, at) ->
            Message.of(
                    "The pod writes to the node's own disk, and not to %s: nothing was mounted on %s when the pod got it.",
                    at.placeName(), cause.directory())
                .advising(
                    "Stop the pod from writing, and copy that directory out on the node. Only then delete every pod on this node that uses the volume, so that it is staged again."));
    all.add(
        DataCause.SharedDevice.class,
        (cause, at) ->
            Message.of(
                    "A pod may write to the wrong disk: %s is staged at %s on the same device (%s) as volume %s.",
                    at.placeName(), at.path(), cause.device(), cause.other().handle())
                .advising(
                    "Cordon the node, so that no pod gets either volume. Check what both contain, then drain and reboot the node. Do not unstage one while the other is in use: the driver may take the device away."));
    all.add(
        DataCause.NomadCollector.class,
        (cause, at) ->
            Message.of(
                    "Nomad does not know about the mount at %s, and will delete the files on it when it collects this allocation.",
                    at.path())
                .advising(
                    "Unmount it on the node before the allocation stops. Give it to the task as a host volume or a CSI volume instead."));
    all.add(
        DataCause.NomadCollected.class,
        (cause, at) ->
            Message.of(
                    "Nomad has deleted the files on the mount at %s, because it was still mounted when Nomad collected this allocation.",
                    at.path())
                .advising(
                    "Unmount it on the node before you restore the files from a backup. From now on, give it to the task as a host volume or a CSI volume."));
    all.add(
        DataCause.MesosCollector.class,
        (cause, at) ->
            Message.of(
                    "The Mesos agent may delete the files of the volume at %s when it collects this ended run, because %s.",
                    at.path(), flawOf(cause))
                .advising(
                    cause.flaw() == DataCause.MesosCollector.Flaw.OWN_MOUNT_NAMESPACE
                        ? "Stop what still runs there. sandsweep then unmounts the volume for the agent too."
                        : "In clean mode, sandsweep unmounts or covers the volume, unless the run is kept. Otherwise stop what still runs there, and use umount --lazy on the node. A nearly full disk makes the agent collect sooner."));
    all.add(
        DataCause.MesosCollected.class,
        (cause, at) ->
            Message.of("Files were lost: %s.", collected(at))
                .advising("Unmount it on the node before you restore the files from a backup."));
  }

  static String collected(Message.Context at) {
    return "the Mesos agent has collected this run, and has emptied the volume that was mounted at "
        + at.path();
  }

  private static String flawOf(DataCause.MesosCollector cause) {
    return switch (cause.flaw()) {
      case UNKNOWN_VERSION -> "its version is not known, and old agents delete through mounts";
      case OLD_VERSION -> "version " + cause.version() + " deletes through mounts";
      case SYMLINKED_WORK_DIR -> "it overlooks mounts when a symlink leads to its sandboxes";
      case OWN_MOUNT_NAMESPACE ->
          "it runs in a mount namespace of its own, which sandsweep's cover does not reach";
    };
  }

  /** A pod's hazard as a phrase, for the journal. */
  public static String describe(DataCause hazard, Place place) {
    return describe(hazard, new Message.Context(place, Reader.onNode(Platform.KUBERNETES)));
  }

  static String describe(DataCause hazard, Message.Context at) {
    if (hazard instanceof DataCause.ForeignMount mount) {
      return mounted(mount.filesystem(), mount.point(), at);
    }
    if (hazard instanceof DataCause.DeletedThrough mount) {
      return mounted(mount.filesystem(), mount.point(), at);
    }
    return at.placeName()
        + (hazard instanceof DataCause.CoveredFiles ? " is mounted over files" : " is not mounted");
  }

  private static String mounted(Filesystem filesystem, HostPath point, Message.Context at) {
    return "%s has another filesystem (%s) mounted at %s"
        .formatted(at.placeName(), Sentences.describe(filesystem), point);
  }
}
