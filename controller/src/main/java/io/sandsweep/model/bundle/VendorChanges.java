package io.sandsweep.model.bundle;

import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.model.bundle.Bundle.Change;
import io.sandsweep.model.bundle.Bundle.FindingFacts;
import io.sandsweep.model.bundle.Bundle.HolderFacts;
import io.sandsweep.model.bundle.Bundle.SandboxFacts;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Says what the vendor of the software at fault should change. It reads only what is in the bundle
 * already, so it can give nothing more away. Pure.
 */
public final class VendorChanges {
  private static final String DRIVER = "The volume's CSI driver";

  private static final Change DRIVER_IS_GONE =
      new Change(
          DRIVER,
          "It is not running on the node while its volumes are still mounted there.",
          "Keep the node plugin running until its last volume is unmounted. Give its pod priorityClassName: system-node-critical, and tolerate every taint.");
  private static final Change UNPUBLISH_FAILS =
      new Change(
          DRIVER,
          "The pod has ended, and the volume has not been unpublished.",
          "Check NodeUnpublishVolume in the driver's log. It must unmount the target and remove it, and succeed if either is done already.");
  private static final Change NOT_MOUNTED =
      new Change(
          DRIVER,
          "The volume is not mounted where the pod uses it, so writes can go to the node's own disk.",
          "Check that NodePublishVolume succeeds only once the volume is mounted, and that nothing unmounts it while the pod runs. Never delete a target that has files in it.");
  private static final Change DAEMON_IS_GONE =
      new Change(
          DRIVER,
          "The volume's mount has stopped working.",
          "Run a FUSE daemon so that it outlives a restart of the driver's pod, and unmount a broken mount before mounting it again.");
  private static final Change MOUNT_IN_VOLUME =
      new Change(
          "Whatever mounts a filesystem inside the pod's volume",
          "The mount is still there when the pod ends. The kubelet does not unmount it, and can delete the files on it.",
          "Unmount it before the container exits, or provide that filesystem as a volume of its own.");

  private static final Map<String, Change> BY_CAUSE =
      Map.ofEntries(
          entry(PodCause.DriverDown.class, DRIVER_IS_GONE),
          entry(PodCause.UnpublishPending.class, UNPUBLISH_FAILS),
          entry(VolumeCause.RecordKept.class, UNPUBLISH_FAILS),
          entry(DataCause.NotMounted.class, NOT_MOUNTED),
          entry(DataCause.StrandedFiles.class, NOT_MOUNTED),
          entry(DataCause.CoveredFiles.class, NOT_MOUNTED),
          entry(VolumeCause.DaemonGone.class, DAEMON_IS_GONE),
          entry(VolumeCause.StaleMount.class, DAEMON_IS_GONE),
          entry(DataCause.ForeignMount.class, MOUNT_IN_VOLUME),
          entry(DataCause.DeletedThrough.class, MOUNT_IN_VOLUME),
          entry(TeardownCause.MountInVolume.class, MOUNT_IN_VOLUME),
          entry(
              DataCause.NotStaged.class,
              new Change(
                  DRIVER,
                  "It published a staging directory on which nothing was mounted.",
                  "Make NodePublishVolume fail unless the staging path is a mount point.")),
          entry(
              VolumeCause.MountFails.class,
              new Change(
                  DRIVER,
                  "It keeps failing to mount the volume.",
                  "Fix the error of NodeStageVolume or NodePublishVolume that is in the driver's log.")),
          entry(
              ContainerCause.NetworkTeardownFails.class,
              new Change(
                  "The network plugin or the container runtime",
                  "It keeps failing to stop the pod's sandbox.",
                  "Fix the error in the pod's FailedKillPod event. A CNI DEL must succeed when what it removes is gone already.")),
          entry(
              ContainerCause.ContainerStopFails.class,
              new Change(
                  "The container runtime",
                  "It keeps failing to stop a container.",
                  "Fix the error in the pod's FailedKillPod event.")),
          entry(
              ContainerCause.ShimHung.class,
              new Change(
                  "The container runtime",
                  "The pod's shim hangs, so its containers cannot be stopped.",
                  "Find what the shim waits for, and give that call a time limit.")),
          entry(
              ContainerCause.PreStopHookRuns.class,
              new Change(
                  "The pod's own software",
                  "Its preStop hook is still running.",
                  "Give the hook a time limit.")),
          entry(
              PodCause.Finalizers.class,
              new Change(
                  "The controller that put a finalizer on the pod",
                  "It has not removed that finalizer.",
                  "Remove the finalizer once the pod has stopped, even if the pod's owner is gone.")));

  private VendorChanges() {}

  public static List<Change> of(List<SandboxFacts> sandboxes) {
    return sandboxes.stream()
        .flatMap(
            pod ->
                Stream.concat(
                    pod.holders().stream().flatMap(holder -> forHolder(holder, pod).stream()),
                    pod.findings().stream().flatMap(VendorChanges::forFinding)))
        .distinct()
        .toList();
  }

  private static Optional<Change> forHolder(HolderFacts holder, SandboxFacts pod) {
    if (holder.pid() == 0 || pod.name().equals(holder.sandbox())) {
      return Optional.empty();
    }
    boolean isInAPod = holder.sandbox() != null;
    return switch (HolderKind.valueOf(holder.how().toUpperCase(Locale.ROOT))) {
      case FILE, CWD, ROOT, PROGRAM, MAP, SOCKET ->
          Optional.of(
              new Change(
                  software(holder),
                  "It is still using %s, after %s has ended.".formatted(holder.holds(), pod.name()),
                  "Skip other pods' volumes, or close their files and leave their directories when the pod is deleted."
                      + (isInAPod
                          ? " If it needs none of them, narrow its hostPath volume so that it leaves out the kubelet's directory."
                          : "")));
      case COPY ->
          Optional.of(
              new Change(
                  software(holder),
                  "Its mount namespace has a copy of %s, which the node's unmounts do not reach."
                      .formatted(holder.holds()),
                  (isInAPod
                          ? "Set mountPropagation: HostToContainer on the volumeMount of its hostPath volume. "
                          : "")
                      + "If the program makes a mount namespace of its own, make the mounts in it slave, and not private."));
      case NAMESPACE ->
          Optional.of(
              new Change(
                  software(holder),
                  "It keeps a mount namespace alive that has a copy of %s."
                      .formatted(holder.holds()),
                  "Close a container's namespace file when that container exits."));
      default -> Optional.empty();
    };
  }

  private static String software(HolderFacts holder) {
    String program = Objects.requireNonNullElse(holder.program(), "Process " + holder.pid());
    if (holder.sandbox() == null) {
      return program + (holder.unit() == null ? "" : " in " + holder.unit());
    }
    return program
        + " in "
        + holder.sandbox()
        + holder.images().stream().map(it -> " (" + it.image() + ")").collect(Collectors.joining());
  }

  private static Stream<Change> forFinding(FindingFacts finding) {
    return Stream.concat(Stream.of(finding.cause()), finding.alsoBlocking().stream())
        .flatMap(cause -> Stream.ofNullable(BY_CAUSE.get(cause)))
        .map(
            it ->
                it.software().equals(DRIVER) && !finding.drivers().isEmpty()
                    ? new Change(
                        "CSI driver " + String.join(", ", finding.drivers()),
                        it.problem(),
                        it.change())
                    : it);
  }

  private static Map.Entry<String, Change> entry(Class<? extends Cause> cause, Change change) {
    return Map.entry(cause.getSimpleName(), change);
  }
}
