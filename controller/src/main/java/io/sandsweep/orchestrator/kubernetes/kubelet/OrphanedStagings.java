package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.StackedDevices;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;

/** Finds the CSI volumes that are staged, and that no pod has mounted. */
record OrphanedStagings(Survey survey, VolumeIndex index, List<Volume> attached) {

  List<Symptom> symptoms() throws SystemCallException {
    var volumes = new HashMap<Mount, String>();
    index.published().forEach(it -> volumes.put(it.mount(), NodeFacts.uniqueName(it.volume())));
    var mounted = new HashSet<>(volumes.values());
    var symptoms = new ArrayList<Symptom>();
    for (VolumeIndex.Staged staged : index.staged()) {
      Volume volume = staged.volume();
      if (volume != null && mounted.contains(NodeFacts.uniqueName(volume))) {
        continue;
      }
      // The device decides only where a handle is missing, since it may be another volume's by now.
      boolean isBound =
          survey.claims().keySet().stream()
              .filter(mount -> mount.source().isWithin(staged.mount().source()))
              .anyMatch(
                  mount ->
                      volume == null
                          || (mount.point().name().equals(PodFiles.CSI_TARGET)
                              && !volumes.containsKey(mount)));
      if (!isBound) {
        symptoms.add(symptom(staged));
      }
    }
    return symptoms;
  }

  private Symptom symptom(VolumeIndex.Staged staged) throws SystemCallException {
    Volume volume = staged.volume();
    Mount mount = staged.mount();

    boolean isAttached =
        attached.stream()
            .anyMatch(
                it ->
                    volume == null
                        ? index.directoriesOf(it).contains(staged.directory())
                        : NodeFacts.uniqueName(it).equals(NodeFacts.uniqueName(volume)));
    return Symptom.of(
            new VolumeCause.StagedForNoPod(isAttached), Place.staging(volume, mount.point()))
        .unlessWanted(
            volume == null
                ? index.podsWithRecordOf(staged.directory())
                : index.podsWithRecordOf(volume))
        .heldBy(
            Stream.concat(
                    index.otherMountsOf(mount.source()).stream(), StackedDevices.on(mount).stream())
                .toList())
        .leaking(mount);
  }
}
