package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.model.Place;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.csi.DriverSockets;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds ending pods whose CSI driver has left a socket behind on which nothing listens. */
record DeadDrivers(DriverSockets sockets) {
  List<Symptom> symptoms(Survey survey, Set<String> ending) {
    var dead = new HashMap<String, Optional<HostPath>>();
    var symptoms = new ArrayList<Symptom>();
    for (Sandbox pod : survey.sandboxes()) {
      if (ending.contains(pod.id()) && !pod.roots().isEmpty()) {
        HostPath root = pod.roots().get(0);
        for (Volume volume : PodFiles.recordedVolumes(root)) {
          dead.computeIfAbsent(volume.driver(), sockets::deadSocketOf)
              .ifPresent(socket -> symptoms.add(symptom(root, volume, socket).about(pod.id())));
        }
      }
    }
    return symptoms;
  }

  private static Symptom symptom(HostPath root, Volume volume, HostPath socket) {
    return Symptom.of(new PodCause.DriverDown(socket), Place.of(volume, root));
  }
}
