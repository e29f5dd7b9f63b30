package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.DataCause;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;

/** Finds pods whose volume is a bind of a staging directory on which nothing was mounted. */
record UnstagedVolumes(Layout layout, Survey survey, VolumeIndex index) {
  /** Such a bind has that directory, on the node's disk, as its source. */
  List<Symptom> symptoms() {
    Location disk = survey.table().containing(index.csi()).orElseThrow().locate(index.csi());
    var symptoms = new ArrayList<Symptom>();
    for (Sandbox pod : survey.sandboxes()) {
      for (Mount mount : survey.mountsOf(pod)) {
        if (mount.source().isWithin(disk)
            && mount.point().name().equals(PodFiles.CSI_TARGET)
            && pod.roots().stream().anyMatch(mount.point()::isWithin)) {
          index
              .directoryOf(mount.source().path().relativeTo(disk.path()))
              .ifPresent(directory -> symptoms.add(symptom(pod, mount, directory).about(pod.id())));
        }
      }
    }
    return symptoms;
  }

  private Symptom symptom(Sandbox pod, Mount mount, HostPath directory) {
    return Symptom.of(
        new DataCause.NotStaged(directory.resolve("globalmount")),
        layout.placeOf(mount.point(), pod.volumes()));
  }
}
