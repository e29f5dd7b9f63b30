package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.proc.VanishedDevices;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the staging mounts, of CSI drivers and in-tree plugins, whose device has gone. While a pod
 * has that filesystem mounted, the finding is the pod's.
 *
 * @param plugins the kubelet's directory for them, symlink-free
 */
record DeadStagings(Survey survey, VolumeIndex index, HostPath plugins) {
  List<Symptom> symptoms() {
    Set<String> ofPods =
        survey.claims().keySet().stream()
            .map(it -> it.source().device())
            .collect(Collectors.toSet());
    var volumes = new HashMap<HostPath, @Nullable Volume>();
    index.staged().forEach(it -> volumes.put(it.mount().point(), it.volume()));
    var vanished = new VanishedDevices();
    return survey.table().mounts().stream()
        .filter(
            mount -> mount.point().parent().isWithin(plugins) || volumes.containsKey(mount.point()))
        // An unmount would take the layer on top, which may be a working one.
        .filter(mount -> !survey.table().isCovered(mount))
        .filter(mount -> !ofPods.contains(mount.source().device()) && vanished.isUnder(mount))
        .map(
            mount ->
                Symptom.of(
                        new VolumeCause.DeviceGone(mount.filesystem()),
                        Place.staging(volumes.get(mount.point()), mount.point()))
                    .leaking(mount))
        .toList();
  }
}
