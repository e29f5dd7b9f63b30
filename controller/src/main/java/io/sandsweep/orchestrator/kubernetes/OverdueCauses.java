package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.Place;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.orchestrator.kubernetes.csi.CsiPaths;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodFiles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the API and a pod's files show of why the pod is still there. It gives every cause that
 * applies, and leaves the choice to the ranking. Pure.
 *
 * @param sandbox null if the node has nothing of the pod
 * @param unusedVolumes those that the Node's volumesInUse names, and no pod here has mounted
 */
record OverdueCauses(
    PodFacts pod,
    NodeFacts node,
    Desired.LateWorkload late,
    @Nullable Sandbox sandbox,
    List<Mount> mounts,
    List<String> unusedVolumes) {

  List<Symptom> all(Inquiry inquiry) {
    var symptoms = new ArrayList<Symptom>();
    if (node.health() == NodeFacts.Health.SILENT) {
      symptoms.add(ofThePod(new PodCause.KubeletSilent()));
    }
    // The kubelet makes the phase final only once it has stopped the sandbox.
    if (!pod.isFinished()) {
      symptoms.addAll(containers(inquiry.explain(late)));
    }
    volumes()
        .filter(volume -> !node.drivers().contains(volume.driver()))
        .limit(1)
        .forEach(volume -> symptoms.add(of(volume, new PodCause.DriverDown(null))));
    lostRecord().ifPresent(symptoms::add);
    marker().ifPresent(symptoms::add);
    if (late.parts().stream().anyMatch(part -> PodFiles.isProjectedVolume(part.path()))) {
      symptoms.add(ofThePod(new PodCause.VolumesNotBegun()));
    }
    if (mounts.isEmpty()) {
      volumes()
          .limit(1)
          .forEach(volume -> symptoms.add(of(volume, new PodCause.UnpublishPending())));
    }
    if (pod.deletion() != null) {
      symptoms.add(
          ofThePod(
              pod.finalizers().isEmpty()
                  ? new PodCause.Unexplained(
                      node.ready(), pod.hasClaims() ? unusedVolumes : List.of())
                  : new PodCause.Finalizers(pod.finalizers())));
    }
    return symptoms;
  }

  private List<Symptom> containers(List<Symptom> testimony) {
    List<Holder> tasks = late.tasks();
    // If only the network is left, the containers have stopped, whatever the status still says.
    boolean haveStopped =
        !pod.containerRuns()
            || testimony.stream()
                .anyMatch(it -> it.cause() instanceof ContainerCause.NetworkTeardownFails);
    if (haveStopped || (tasks != null && !tasks.isEmpty())) {
      return testimony;
    }
    Cause cause =
        tasks == null
            ? new ContainerCause.ReportedRunning()
            : new ContainerCause.ContainerHasNoProcess();
    return Stream.concat(testimony.stream(), Stream.of(ofThePod(cause))).toList();
  }

  private Optional<Symptom> marker() {
    return Stream.ofNullable(sandbox)
        .flatMap(it -> it.risks().markers().stream())
        .min(Comparator.naturalOrder())
        .map(marker -> Symptom.of(new PodCause.VolumeProtected(), marker));
  }

  /** The CSI volumes that the kubelet still has a record of. */
  private Stream<Volume> volumes() {
    return Stream.concat(
            sandbox == null ? Stream.empty() : sandbox.volumes().stream(),
            PodDisposal.volumesOf(late.parts()))
        .filter(volume -> !volume.driver().isEmpty())
        .sorted(Comparator.comparing(Volume::name));
  }

  private Optional<Symptom> lostRecord() {
    return late.parts().stream()
        .filter(part -> CsiPaths.isPodVolume(part.path()))
        .flatMap(
            part ->
                Stream.ofNullable(part.volume())
                    .filter(it -> it.driver().isEmpty())
                    .map(it -> Place.of(it, part.path())))
        .min(Comparator.comparing(Place::path))
        .map(
            place ->
                Symptom.of(
                    new PodCause.RecordLost(strangersIn(place.path()), canRestore(place.path())),
                    place));
  }

  private List<HostPath> strangersIn(HostPath volume) {
    return late.parts().stream()
        .map(Part::path)
        .filter(path -> path.parent().equals(volume))
        .filter(
            path ->
                !path.name().equals(PodFiles.CSI_TARGET) && !path.name().equals(VolumeRecord.FILE))
        .sorted()
        .toList();
  }

  private boolean canRestore(HostPath volume) {
    return late.obstacles().records().stream().anyMatch(it -> it.path().parent().equals(volume));
  }

  private Symptom of(Volume volume, Cause cause) {
    return Symptom.of(cause, Place.of(volume, late.root()));
  }

  private Symptom ofThePod(Cause cause) {
    return Symptom.of(cause, late.root());
  }
}
