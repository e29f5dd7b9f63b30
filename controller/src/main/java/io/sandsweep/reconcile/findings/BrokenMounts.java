package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.mount.DeadFuse;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds the live sandboxes' FUSE mounts whose daemon has gone. */
record BrokenMounts(Layout layout, Survey survey) {
  /** Not a second view of the same mount, nor one that a restarted daemon has covered. */
  List<Symptom> among(Set<String> live) {
    var owners = new LinkedHashMap<Mount, String>();
    for (Sandbox sandbox : survey.sandboxes()) {
      if (live.contains(sandbox.id())) {
        survey.mountsOf(sandbox).stream()
            .filter(mount -> sandbox.roots().stream().anyMatch(mount.point()::isWithin))
            .forEach(mount -> owners.put(mount, sandbox.id()));
      }
    }
    return DeadFuse.among(owners.keySet(), survey.table()).stream()
        .filter(mount -> survey.table().at(mount.point()).equals(Optional.of(mount)))
        .map(
            mount ->
                Symptom.of(
                        new VolumeCause.DaemonGone(mount.filesystem()),
                        layout.placeOf(mount.point(), List.of()))
                    .about(owners.get(mount)))
        .toList();
  }
}
