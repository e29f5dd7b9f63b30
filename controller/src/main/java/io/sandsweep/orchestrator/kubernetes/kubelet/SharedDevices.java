package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.sandbox.Symptom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;

/**
 * Finds two volumes on one device. A staging mount that outlives its disk keeps the device's
 * number, which the next disk may get, and the driver would publish it without staging it anew.
 */
record SharedDevices(VolumeIndex index) {
  private record Use(Mount mount, Volume volume) {}

  /** One for each staging mount that may be the stale one. */
  List<Symptom> symptoms() {
    var byDevice = new HashMap<Location, List<Use>>();
    var mounted = new HashSet<String>();
    for (VolumeIndex.Published it : index.published()) {
      byDevice
          .computeIfAbsent(it.mount().source(), key -> new ArrayList<>())
          .add(new Use(it.mount(), it.volume()));
      mounted.add(NodeFacts.uniqueName(it.volume()));
    }
    var stagings = new ArrayList<Use>();
    for (VolumeIndex.Staged it : index.staged()) {
      // Volumes may well be directories of one disk, or be served by one export.
      if (it.volume() != null && it.mount().source().path().isRoot() && !it.mount().hasServer()) {
        var use = new Use(it.mount(), it.volume());
        stagings.add(use);
        byDevice.computeIfAbsent(it.mount().source(), key -> new ArrayList<>()).add(use);
      }
    }
    var symptoms = new ArrayList<Symptom>();
    for (Use staging : stagings) {
      String name = NodeFacts.uniqueName(staging.volume);
      byDevice.getOrDefault(staging.mount.source(), List.of()).stream()
          .filter(other -> !NodeFacts.uniqueName(other.volume).equals(name))
          // Of a used volume and an unused one, the unused one is stale.
          .filter(
              other ->
                  !mounted.contains(name) || mounted.contains(NodeFacts.uniqueName(other.volume)))
          .findFirst()
          .ifPresent(other -> symptoms.add(symptom(staging, other.volume)));
    }
    return symptoms;
  }

  private static Symptom symptom(Use staging, Volume other) {
    return Symptom.of(
        new DataCause.SharedDevice(other, staging.mount.origin()),
        Place.staging(staging.volume, staging.mount.point()));
  }
}
