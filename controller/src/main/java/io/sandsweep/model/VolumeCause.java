package io.sandsweep.model;

import static io.sandsweep.model.Certainty.REPORTED;
import static io.sandsweep.model.Reason.BROKEN_MOUNT;
import static io.sandsweep.model.Reason.DIRECTORY_STUCK;
import static io.sandsweep.model.Reason.MOUNT_FAILING;
import static io.sandsweep.model.Reason.ORPHANED_STAGING;
import static io.sandsweep.model.Reason.VOLUME_LEFT_BEHIND;
import static io.sandsweep.model.Reason.VOLUME_NOT_RELEASED;
import static io.sandsweep.model.Reason.VOLUME_READ_ONLY;
import static io.sandsweep.model.Stage.DIRECTORY;
import static io.sandsweep.model.Stage.NONE;
import static io.sandsweep.model.Stage.UNSTAGE;
import static io.sandsweep.model.Stage.VOLUMES;

import java.util.List;

/** A volume does not work, or cannot leave the node. */
public sealed interface VolumeCause extends Cause {
  /**
   * A gone pod's record of a volume stays, since the kubelet may yet have to call the driver.
   *
   * @param isInUse whether the Node's volumesInUse names the volume
   */
  @Rank(reason = DIRECTORY_STUCK, stage = DIRECTORY)
  record RecordKept(Volume volume, boolean driverIsRegistered, boolean isInUse)
      implements VolumeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return Situation.inOrder(
          situation.readDriverLog(),
          isInUse ? List.of() : situation.clean("--now", "--allow", "unpublish"));
    }
  }

  /** It is staged, and no pod has it. {@code isInUse}: the Node's volumesInUse names it. */
  @Rank(reason = ORPHANED_STAGING, stage = UNSTAGE)
  record StagedForNoPod(boolean isInUse) implements VolumeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      if (!situation.holders().isEmpty()) {
        return situation.releaseHolders();
      }
      return isInUse ? situation.readDriverLog() : List.of(new Remedy.Release(situation.place()));
    }
  }

  /** The host no longer has it mounted, and the Node's volumesInUse still names it. */
  @Rank(reason = VOLUME_NOT_RELEASED, stage = UNSTAGE)
  record NotReleased(boolean deviceIsKnown) implements VolumeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.holders().isEmpty() ? situation.readDriverLog() : situation.releaseHolders();
    }
  }

  /** Marathon's task for the persistent volume {@code id} waits for an earlier id of the agent. */
  @Rank(reason = VOLUME_LEFT_BEHIND, stage = NONE, certainty = REPORTED)
  record TaskUnreachable(String id, String app) implements VolumeCause {}

  /** No task has the persistent volume {@code id}, and its app has another of the same name. */
  @Rank(reason = VOLUME_LEFT_BEHIND, stage = NONE, certainty = REPORTED)
  record DuplicateVolume(String id, String app) implements VolumeCause {}

  @Rank(reason = BROKEN_MOUNT, stage = NONE)
  record DaemonGone(Filesystem filesystem) implements VolumeCause {}

  /** A live sandbox's mount, or a staging mount that no pod has, is of a device that has gone. */
  @Rank(reason = BROKEN_MOUNT, stage = VOLUMES)
  record DeviceGone(Filesystem filesystem) implements VolumeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.place().kind() == Place.Kind.STAGING
          ? Situation.inOrder(
              situation.releaseHolders(), List.of(new Remedy.Unmount(situation.place().path())))
          : List.of();
    }
  }

  /** A device-mapper map that nothing uses has no device left. The place is its node. */
  @Rank(reason = BROKEN_MOUNT, stage = NONE)
  record MapHasNoDevice() implements VolumeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return List.of(new Remedy.RemoveMap(situation.place().path()));
    }
  }

  /** The kernel has made it so, as it does after an I/O error. */
  @Rank(reason = VOLUME_READ_ONLY, stage = NONE)
  record TurnedReadOnly(Filesystem filesystem) implements VolumeCause {}

  /**
   * A pod cannot start. {@code message} is from the kubelet's FailedMount event, and is untrusted.
   */
  @Rank(reason = BROKEN_MOUNT, stage = NONE, certainty = REPORTED)
  record StaleMount(String message) implements VolumeCause {}

  /** The same, for any other failure of a storage driver. */
  @Rank(reason = MOUNT_FAILING, stage = NONE, certainty = REPORTED)
  record MountFails(String message) implements VolumeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.readDriverLog();
    }
  }
}
