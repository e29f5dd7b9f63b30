package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.mount.DeadFuse;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.VanishedDevices;
import io.sandsweep.model.Cause;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the live sandboxes' mounts whose FUSE daemon or device has gone, and maps with no device.
 */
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
    var causes = new LinkedHashMap<Mount, Cause>();
    DeadFuse.among(owners.keySet(), survey.table())
        .forEach(mount -> causes.put(mount, new VolumeCause.DaemonGone(mount.filesystem())));
    var vanished = new VanishedDevices();
    var told = new HashSet<List<String>>();
    owners.forEach(
        (mount, owner) -> {
          // Once for a volume and its subPaths.
          if (vanished.isUnder(mount)
              && isVisible(mount)
              && told.add(List.of(owner, mount.source().device()))) {
            causes.put(mount, new VolumeCause.DeviceGone(mount.filesystem()));
          }
        });
    var symptoms = new ArrayList<Symptom>();
    causes.forEach(
        (mount, cause) -> {
          if (isVisible(mount)) {
            symptoms.add(
                Symptom.of(cause, layout.placeOf(mount.point(), List.of()))
                    .about(owners.get(mount)));
          }
        });
    vanished
        .unusedMaps(survey.table())
        .forEach(node -> symptoms.add(Symptom.of(new VolumeCause.MapHasNoDevice(), node)));
    return symptoms;
  }

  private boolean isVisible(Mount mount) {
    return survey.table().at(mount.point()).equals(Optional.of(mount));
  }
}
