package io.sandsweep.model.text;

import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;

/** The messages of each {@link VolumeCause}. */
public final class VolumeMessages {
  /** A restarted kubelet knows only the volumes that a pod's directory has a record of. */
  private static final String NO_RESTART =
      "Do not restart the kubelet: it would forget the volume, and the disk could be detached while it is in use.";

  private static final String LIST_VOLUMES =
      "For the steps, run `sandsweep volumes` on the node, with the volume's id.";

  private VolumeMessages() {}

  static void addTo(CauseMessages all) {
    all.add(
        VolumeCause.TaskUnreachable.class,
        (cause, at) ->
            Message.of(
                    "The task of app %s is unreachable, because it waits for an earlier id of this Mesos agent. Its data is still here, in persistent volume %s.",
                    cause.app(), cause.id())
                .advising("Do not wipe the instance in Marathon, which can erase the data.")
                .advising(LIST_VOLUMES));
    all.add(
        VolumeCause.DuplicateVolume.class,
        (cause, at) ->
            Message.of(
                    "No task has persistent volume %s, and app %s has another volume of the same name. The app may have started again without its data.",
                    cause.id(), cause.app())
                .advising("Save the data before anything releases the volume.")
                .advising(LIST_VOLUMES));
    all.add(
        VolumeCause.RecordKept.class,
        (cause, at) -> {
          Message kept = Message.of("The pod's directory is kept, because %s.", whyKept(cause));
          return cause.isInUse()
              ? kept
              : kept.advising(
                  "That asks the driver. To give up on the driver instead, use --allow none%s.",
                  at.reader().node() == null ? "" : " --lift-guards");
        });
    all.add(
        VolumeCause.StagedForNoPod.class,
        (cause, at) ->
            Message.of(
                    "%s is still staged at %s, though no pod on this node uses it.",
                    at.placeName(), at.path())
                .advising(
                    cause.isInUse()
                        ? "The volume cannot move to another node until it is unstaged."
                        : "The kubelet seems to have forgotten the volume: check that its log shows no UnmountDevice for it.")
                .advising(NO_RESTART));
    all.add(
        VolumeCause.NotReleased.class,
        (cause, at) ->
            Message.of(
                    "%s is no longer mounted, but the Node's volumesInUse still lists it, so it cannot move to another node.%s",
                    at.placeName(),
                    cause.deviceIsKnown()
                        ? ""
                        : " Its device is not known, so an open file that is named here may be on another disk.")
                .advising(NO_RESTART));
    all.add(
        VolumeCause.DaemonGone.class,
        (cause, at) ->
            Message.of(
                    "%s is dead: the daemon of its filesystem (%s) has gone, and every access fails with ENOTCONN.",
                    at.placeName(), Sentences.describe(cause.filesystem()))
                .advising(
                    "Recreate this %s, and every other on this node that uses the volume, so that it is mounted again.",
                    at.noun()));
    all.add(
        VolumeCause.DeviceGone.class,
        (cause, at) ->
            at.place().kind() == Place.Kind.STAGING
                ? Message.of(
                    "%s is still staged at %s, but the device of that filesystem (%s) has gone. A pod that got this mount could neither read nor write.",
                    at.place().volume() == null ? "A volume" : at.placeName(),
                    at.path(),
                    Sentences.describe(cause.filesystem()))
                : Message.of(
                        "%s is dead: the device of its filesystem (%s) has gone, so reads and writes fail.",
                        at.placeName(), Sentences.describe(cause.filesystem()))
                    .advising(
                        "Read dmesg on the node to see why. Then stop every %s on this node that uses the volume, and start them once it is unmounted.",
                        at.noun()));
    all.add(
        VolumeCause.MapHasNoDevice.class,
        (cause, at) ->
            Message.of(
                    "The device-mapper map %s is still set up, but every device beneath it has gone. A volume that needs that name cannot be mounted on this node.",
                    at.path())
                .advising("If the storage is only out of reach, restore the connection instead."));
    all.add(
        VolumeCause.TurnedReadOnly.class,
        (cause, at) ->
            Message.of(
                    "%s is mounted for writing, but its filesystem (%s) has turned read-only, so every write fails.",
                    at.placeName(), Sentences.describe(cause.filesystem()))
                .advising(
                    "Read dmesg on the node, and repair the storage. Then stop every %s on this node that uses the volume, and start them once it is unmounted. Do not remount it for writing: the filesystem may need a check.",
                    at.noun()));
    all.add(
        VolumeCause.StaleMount.class,
        (cause, at) ->
            Message.of(
                    "The pod cannot start, because the mount of %s is stale: its server no longer knows it. The kubelet reports: \"%s\"",
                    at.placeName(), cause.message())
                .advising(
                    "Check that the server is back. Then delete every pod on this node that uses the volume, so that it is mounted again."));
    all.add(
        VolumeCause.MountFails.class,
        (cause, at) ->
            Message.of(
                "The pod cannot start, because %s cannot be mounted. The kubelet reports: \"%s\"",
                at.placeName(), cause.message()));
  }

  /** A phrase, which follows "because". */
  public static String whyKept(VolumeCause.RecordKept kept) {
    Volume volume = kept.volume();
    String why =
        kept.isInUse()
            ? "the Node's volumesInUse lists volume %s, so the kubelet may still need its vol_data.json to call the CSI driver %s"
                .formatted(volume.handle(), volume.driver())
            : "the CSI driver %s has not unpublished volume %s, and the kubelet needs its vol_data.json to ask for that"
                .formatted(volume.driver(), volume.handle());
    return kept.driverIsRegistered() ? why : why + ". That driver is not registered on this node";
  }
}
