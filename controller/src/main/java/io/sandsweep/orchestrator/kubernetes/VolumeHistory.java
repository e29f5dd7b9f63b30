package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.linux.sys.HostPath;
import io.sandsweep.orchestrator.kubernetes.csi.CsiPaths;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodFiles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired.Question;
import java.util.HashMap;
import java.util.Map;

/**
 * What sandsweep remembers of a pod's CSI volumes, since the node does not show it: whether a
 * reboot has undone their mounts, and whether a missing target was moved by sandsweep and not
 * removed by its driver. Pure.
 */
record VolumeHistory(Map<String, String> facts, String bootId) {
  /**
   * The boot in which the pod last had a mount or a cgroup, or else was first seen with a record.
   */
  private static final String BOOT = "boot";

  /** The remembered facts of this kind, brought up to date. */
  static Map<String, String> after(Question question, Survey survey) {
    Sandbox pod = question.sandbox();
    var facts = new HashMap<>(question.remembered());
    facts.keySet().removeIf(key -> !key.equals(BOOT) && !key.startsWith(Verdict.MOVED));
    boolean hasRecord =
        !pod.volumes().isEmpty()
            || question.parts().stream().anyMatch(part -> part.content() != null);
    boolean isActive = !survey.mountsOf(pod).isEmpty() || !pod.cgroups().isEmpty();
    if (facts.containsKey(BOOT) ? isActive : hasRecord) {
      facts.put(BOOT, survey.bootId());
    }
    for (Part part : question.parts()) {
      if (part.path().name().equals(PodFiles.CSI_TARGET) && CsiPaths.isInPodVolume(part.path())) {
        // A target that is empty again has been made anew after its move.
        facts.compute(
            movedKey(part.path()), (key, was) -> part.fate() == Part.Fate.RESCUE ? "" : null);
      }
    }
    return facts;
  }

  /** By the kernel's boot id, since the clock can be set. */
  boolean predatesBoot() {
    return !facts.getOrDefault(BOOT, bootId).equals(bootId);
  }

  boolean mayHaveBeenMoved(HostPath target) {
    return facts.containsKey(movedKey(target));
  }

  private static String movedKey(HostPath target) {
    return Verdict.MOVED + target.parent().name();
  }
}
