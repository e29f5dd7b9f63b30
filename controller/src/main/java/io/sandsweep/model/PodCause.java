package io.sandsweep.model;

import static io.sandsweep.model.Certainty.ASSUMED;
import static io.sandsweep.model.Certainty.DEDUCED;
import static io.sandsweep.model.Reason.FINALIZER_PENDING;
import static io.sandsweep.model.Reason.POD_OVERDUE;
import static io.sandsweep.model.Reason.WAITING_FOR_KUBELET;
import static io.sandsweep.model.Stage.API;
import static io.sandsweep.model.Stage.KUBELET;
import static io.sandsweep.model.Stage.VOLUMES;

import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A deleted pod stays in the API, and no mount or container of it is to blame. */
public sealed interface PodCause extends Cause {
  /** The Node's status is no longer being posted. */
  @Rank(reason = POD_OVERDUE, stage = KUBELET)
  record KubeletSilent() implements PodCause {}

  /** Nothing listens on the driver's registration {@code socket}; null if it is not registered. */
  @Rank(reason = POD_OVERDUE, stage = VOLUMES)
  record DriverDown(@Nullable HostPath socket) implements PodCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.readDriverLog();
    }
  }

  /**
   * A volume's {@code vol_data.json} is missing or damaged.
   *
   * @param strangers the other files in its directory, which the kubelet fails on
   * @param canBeRestored whether sandsweep knows what it held
   */
  @Rank(reason = POD_OVERDUE, stage = VOLUMES)
  record RecordLost(List<HostPath> strangers, boolean canBeRestored) implements PodCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return canBeRestored ? situation.cleanIfObserving() : List.of();
    }
  }

  /** sandsweep's own marker is in place. */
  @Rank(reason = POD_OVERDUE, stage = VOLUMES, certainty = DEDUCED)
  record VolumeProtected() implements PodCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.cleanIfObserving();
    }
  }

  /** An operator has asked that it be left alone, and it still has a mount. */
  @Rank(reason = POD_OVERDUE, stage = VOLUMES, certainty = DEDUCED)
  record Kept() implements PodCause {}

  /** Even its token is still there, so the kubelet has not got as far as its volumes. */
  @Rank(reason = POD_OVERDUE, stage = VOLUMES, certainty = ASSUMED)
  record VolumesNotBegun() implements PodCause {}

  /** The kubelet removes a volume's record once the driver has unpublished it, and has not. */
  @Rank(reason = POD_OVERDUE, stage = VOLUMES, certainty = ASSUMED)
  record UnpublishPending() implements PodCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.readDriverLog();
    }
  }

  /** The obstacle has gone, and the kubelet's backoff has yet to run out. */
  @Rank(reason = WAITING_FOR_KUBELET, stage = VOLUMES, certainty = ASSUMED)
  record WaitingForKubelet(Duration atMost) implements PodCause {}

  @Rank(reason = FINALIZER_PENDING, stage = API)
  record Finalizers(List<String> names) implements PodCause {}

  /** {@code unusedVolumes} are in the Node's volumesInUse, and no pod here has them mounted. */
  @Rank(reason = POD_OVERDUE, stage = API, certainty = ASSUMED)
  record Unexplained(boolean nodeIsReady, List<String> unusedVolumes) implements PodCause {}
}
