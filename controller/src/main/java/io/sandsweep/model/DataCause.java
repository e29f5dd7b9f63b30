package io.sandsweep.model;

import static io.sandsweep.model.Reason.DATA_AT_RISK;
import static io.sandsweep.model.Reason.DATA_LOST;
import static io.sandsweep.model.Reason.VOLUMES_SHARE_DEVICE;
import static io.sandsweep.model.Reason.VOLUME_NOT_MOUNTED;
import static io.sandsweep.model.Reason.VOLUME_NOT_STAGED;
import static io.sandsweep.model.Stage.DATA;

import io.sandsweep.util.HostPath;
import java.util.List;

/** Somebody's files are about to be lost, or are going to the wrong place. */
public sealed interface DataCause extends Cause {
  /** The kubelet will delete a volume of its own through the filesystem at {@code point}. */
  @Rank(reason = DATA_AT_RISK, stage = DATA)
  record ForeignMount(Filesystem filesystem, HostPath point) implements DataCause {}

  /** It has done so already. */
  @Rank(reason = DATA_AT_RISK, stage = DATA)
  record DeletedThrough(Filesystem filesystem, HostPath point) implements DataCause {}

  /** A running pod's volume is mounted over files on the node's own disk. */
  @Rank(reason = DATA_AT_RISK, stage = DATA)
  record CoveredFiles() implements DataCause {}

  /**
   * A sandbox that is over has files in the directory of a volume that is not mounted.
   *
   * @param mayClean false if naming it to {@code clean} would also unmount what is kept on purpose
   */
  @Rank(reason = DATA_AT_RISK, stage = DATA)
  record StrandedFiles(boolean mayClean) implements DataCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return mayClean ? situation.clean() : List.of();
    }
  }

  /** A running pod's volume is not mounted. */
  @Rank(reason = VOLUME_NOT_MOUNTED, stage = DATA)
  record NotMounted() implements DataCause {}

  /** A pod's mount is a bind of a staging {@code directory} on which nothing was mounted. */
  @Rank(reason = VOLUME_NOT_STAGED, stage = DATA)
  record NotStaged(HostPath directory) implements DataCause {}

  @Rank(reason = VOLUMES_SHARE_DEVICE, stage = DATA)
  record SharedDevice(Volume other, String device) implements DataCause {}

  /** Nomad will delete an allocation's directory through this mount. */
  @Rank(reason = DATA_AT_RISK, stage = DATA)
  record NomadCollector() implements DataCause {}

  /** It has done so already. */
  @Rank(reason = DATA_LOST, stage = DATA)
  record NomadCollected() implements DataCause {}

  /** The Mesos agent may delete an ended run through this mount. */
  @Rank(reason = DATA_AT_RISK, stage = DATA)
  record MesosCollector(Flaw flaw, String version) implements DataCause {
    public enum Flaw {
      UNKNOWN_VERSION,
      OLD_VERSION,
      SYMLINKED_WORK_DIR,
      /** The mount is covered, and the agent's own mount namespace does not have the cover. */
      OWN_MOUNT_NAMESPACE
    }
  }

  /** It has done so already. */
  @Rank(reason = DATA_LOST, stage = DATA)
  record MesosCollected() implements DataCause {}
}
