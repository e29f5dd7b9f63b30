package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.DeadFuse;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.FuseDaemons;
import io.sandsweep.model.DataCause;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Warns of the hazards of pods, while there is still time to act. */
record HazardSymptoms(Survey survey) {
  private static final int PROCESSES_READ = 200;

  List<Symptom> symptoms() throws IOException {
    var symptoms = new ArrayList<Symptom>();
    for (Sandbox pod : survey.sandboxes()) {
      for (Hazard hazard : pod.risks().hazards()) {
        // Once nothing runs in the pod, its teardown reports the files in a volume's directory.
        if (hazard.foreign() != null
            || (hazard.needsMarker() && !pod.risks().processes().isEmpty())) {
          causeOf(hazard, pod)
              .ifPresent(it -> symptoms.add(Symptom.of(it, hazard.place()).about(pod.id())));
        }
      }
    }
    return symptoms;
  }

  /**
   * The kubelet stops every container before it deletes a volume, and cannot delete through a FUSE
   * mount whose daemon has gone. So a sidecar's mount is not worth a warning. It keeps its marker,
   * since a process outside the pod may have the connection open too.
   */
  private Optional<DataCause> causeOf(Hazard hazard, Sandbox pod) throws IOException {
    Hazard.Foreign foreign = hazard.foreign();
    List<Mount> fuse = survey.mountsOf(pod).stream().filter(Mount::isFuse).toList();
    // A hazard names a FUSE mount only if its volume has no other kind at risk.
    if (foreign == null
        || hazard.kind() != Hazard.Kind.FOREIGN_MOUNT
        || fuse.stream()
            .noneMatch(
                it ->
                    it.point().equals(foreign.point())
                        && it.filesystem().equals(foreign.filesystem()))) {
      return Optional.of(hazard.cause());
    }
    var alive = new ArrayList<>(fuse);
    alive.removeAll(DeadFuse.among(fuse, survey.table()));
    Set<String> served = servedBy(pod, devicesOf(alive.stream()));
    return alive.stream()
        .filter(it -> it.point().isWithin(hazard.path()) && !it.readOnly())
        .filter(it -> !served.contains(it.source().device()))
        .findFirst()
        .map(it -> new DataCause.ForeignMount(it.filesystem(), it.point()));
  }

  /** Those of the pod's FUSE filesystems whose daemon is one of its own processes. */
  private Set<String> servedBy(Sandbox pod, Set<String> devices) throws IOException {
    List<FuseDaemons.Daemon> daemons =
        FuseDaemons.among(PodRisks.processesIn(pod.cgroups(), PROCESSES_READ, PROCESSES_READ));
    Set<String> named =
        daemons.stream().flatMap(it -> it.devices().stream()).collect(Collectors.toSet());
    if (!named.isEmpty() || daemons.size() < devices.size()) {
      return named;
    }
    // An older kernel does not say which is whose. The pod has a daemon for each, so they are its
    // own, unless the node has them mounted elsewhere too.
    var own = new HashSet<>(devices);
    own.removeAll(
        devicesOf(
            survey.table().mounts().stream()
                .filter(it -> !survey.claims().getOrDefault(it, List.of()).contains(pod.id()))));
    return own;
  }

  private static Set<String> devicesOf(Stream<Mount> mounts) {
    return mounts.map(it -> it.source().device()).collect(Collectors.toSet());
  }
}
