package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.orchestrator.kubernetes.csi.CsiPaths;
import io.sandsweep.sandbox.NodeCommand;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Deletion;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says why a deleted pod is still in the API. The causes are tried in the order in which the
 * kubelet meets them, except that a missing driver comes before the mount that it leaves. Pure.
 *
 * @param sandbox null if the node has nothing of the pod
 * @param unusedVolumes those that the Node's volumesInUse names, and no pod here has mounted
 */
record OverdueCauses(
    PodFacts pod,
    NodeFacts node,
    @Nullable Sandbox sandbox,
    List<Mount> mounts,
    List<Part> parts,
    List<Symptom> symptoms,
    List<String> unusedVolumes) {
  private static final int VOLUMES_NAMED = 3;
  private static final String NO_FORCE = " Force-deleting the pod only hides this.";

  Deletion.Cause first() {
    return container()
        .or(this::marker)
        .or(this::unregisteredDriver)
        .or(() -> symptom(Reason.POD_OVERDUE, ""))
        .or(this::unreadableRecord)
        .or(this::mount)
        .or(this::unreleasedVolume)
        .or(() -> symptom(Reason.LEAKED_RUNTIME_MOUNT, "The runtime has not finished with it. "))
        .or(this::finalizers)
        .orElseGet(this::ruledOut);
  }

  private Optional<Deletion.Cause> container() {
    return pod.containerRuns()
        ? Optional.of(
            cause(
                "The kubelet reports that one of its containers still runs.",
                "On the node, see crictl ps and the kubelet's log." + NO_FORCE))
        : Optional.empty();
  }

  private Optional<Deletion.Cause> marker() {
    return Stream.ofNullable(sandbox)
        .flatMap(it -> it.risks().markers().stream())
        .min(Comparator.naturalOrder())
        .map(
            marker ->
                cause(
                    "sandsweep's marker at %s keeps the kubelet from tearing down a volume, since that could have deleted somebody's files."
                        .formatted(marker),
                    "In mode clean, sandsweep removes the marker once those files are safe. Otherwise, "
                        + NodeCommand.clean(pod.uid())));
  }

  private Stream<Volume> volumes() {
    return Stream.concat(
            sandbox == null ? Stream.empty() : sandbox.volumes().stream(),
            parts.stream().flatMap(part -> Stream.ofNullable(part.volume())))
        .filter(volume -> !volume.driver().isEmpty())
        .sorted(Comparator.comparing(Volume::name));
  }

  private Optional<Deletion.Cause> unregisteredDriver() {
    return volumes()
        .filter(volume -> !node.drivers().contains(volume.driver()))
        .findFirst()
        .map(
            volume ->
                cause(
                    "The CSI driver %s of volume \"%s\" is not registered on this node, so the kubelet cannot unpublish the volume."
                        .formatted(volume.driver(), volume.name()),
                    "Bring the driver's pod back to this node, and the kubelet finishes by itself."
                        + NO_FORCE));
  }

  private Optional<Deletion.Cause> symptom(Reason reason, String introduction) {
    return symptoms.stream()
        .filter(it -> it.reason() == reason && pod.uid().equals(it.sandbox()))
        .findFirst()
        .map(it -> cause(introduction + it.summary(), it.advice(), it.holders()));
  }

  private Optional<Deletion.Cause> unreadableRecord() {
    return parts.stream()
        .filter(part -> CsiPaths.isPodVolume(part.path()))
        .flatMap(part -> Stream.ofNullable(part.volume()))
        .filter(volume -> volume.driver().isEmpty())
        .min(Comparator.comparing(Volume::name))
        .map(
            volume ->
                cause(
                    "The vol_data.json of volume \"%s\" is missing or unreadable, so the kubelet cannot tell which driver to call."
                        .formatted(volume.name()),
                    "On the node, write that file anew with the driverName, volumeHandle and specVolID of the PersistentVolume. Do not restart the kubelet first: it would forget the volume."));
  }

  private Optional<Deletion.Cause> mount() {
    return mounts.stream()
        .findFirst()
        .map(
            mount ->
                cause(
                    "It still has a mount at " + mount.point() + ".",
                    NO_FORCE.strip() + " To see what holds it, " + NodeCommand.SCAN));
  }

  /** The kubelet removes a volume's record once the driver has unpublished the volume. */
  private Optional<Deletion.Cause> unreleasedVolume() {
    return volumes()
        .findFirst()
        .map(
            volume ->
                cause(
                    "Nothing of it is mounted, and the CSI driver %s has not released volume \"%s\"."
                        .formatted(volume.driver(), volume.name()),
                    "Look for NodeUnpublishVolume in the log of the driver's pod on this node, and for UnmountVolume in the kubelet's."
                        + NO_FORCE,
                    symptoms.stream()
                        .filter(it -> it.reason() == Reason.MOUNT_PINNED)
                        .flatMap(it -> it.holders().stream())
                        .toList()));
  }

  private Optional<Deletion.Cause> finalizers() {
    return pod.finalizers().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Deletion.Cause(
                Reason.FINALIZER_PENDING,
                "The pod is still Terminating. It waits for its finalizers: "
                    + String.join(", ", pod.finalizers())
                    + ".",
                "Find out why the controller that owns each has not removed it. Removing one by hand skips that controller's clean-up.",
                List.of()));
  }

  private Deletion.Cause ruledOut() {
    var summary =
        new StringBuilder(
            "It has no finalizer, running container, mount or record of a CSI volume.");
    if (!node.ready()) {
      summary.append(" The Node is not Ready.");
    }
    if (sandbox != null && !sandbox.cgroups().isEmpty()) {
      summary.append(" Its cgroup is still there.");
    }
    if (pod.hasClaims() && !unusedVolumes.isEmpty()) {
      summary
          .append(" It may wait for a volume that no pod here mounts: ")
          .append(
              String.join(
                  ", ", unusedVolumes.subList(0, Math.min(VOLUMES_NAMED, unusedVolumes.size()))))
          .append('.');
    }
    symptoms.stream()
        .filter(it -> it.reason() == Reason.LEAKED_RUNTIME_MOUNT)
        .findFirst()
        .ifPresent(
            it ->
                summary
                    .append(" It may wait for the runtime's mount at ")
                    .append(it.path())
                    .append('.'));
    return cause(
        summary.toString(),
        "On the node, search the kubelet's log for %s, and see whether crictl pods still lists it: the runtime or the network plugin may fail to stop it."
            .formatted(pod.uid()));
  }

  private Deletion.Cause cause(String summary, String advice) {
    return cause(summary, advice, List.of());
  }

  private Deletion.Cause cause(String summary, String advice, List<Holder> holders) {
    String also =
        pod.finalizers().isEmpty()
            ? ""
            : " It also has finalizers: " + String.join(", ", pod.finalizers()) + ".";
    return new Deletion.Cause(
        Reason.POD_OVERDUE, "The pod is still Terminating. " + summary + also, advice, holders);
  }
}
