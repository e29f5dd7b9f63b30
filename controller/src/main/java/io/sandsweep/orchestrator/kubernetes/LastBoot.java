package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired.Question;
import java.util.Map;

/**
 * The boot in which a pod with a CSI volume last had a mount or a cgroup, or else in which it was
 * first seen. A reboot undoes what a driver has mounted, and the kernel's boot id is the only sign
 * of one that no clock can fake. Pure.
 */
final class LastBoot {
  private static final String KEY = "boot";

  private LastBoot() {}

  /** The remembered fact, brought up to date. Empty for a pod that has never had a record. */
  static Map<String, String> fact(Question question, Survey survey) {
    Sandbox pod = question.sandbox();
    String remembered = question.remembered().get(KEY);
    if (remembered == null) {
      boolean hasRecord =
          !pod.volumes().isEmpty()
              || question.parts().stream().anyMatch(part -> part.content() != null);
      return hasRecord ? Map.of(KEY, survey.bootId()) : Map.of();
    }
    boolean isActive = !survey.mountsOf(pod).isEmpty() || !pod.cgroups().isEmpty();
    return Map.of(KEY, isActive ? survey.bootId() : remembered);
  }

  static boolean hasRebooted(Map<String, String> facts, Survey survey) {
    return !facts.getOrDefault(KEY, survey.bootId()).equals(survey.bootId());
  }
}
