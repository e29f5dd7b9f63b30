package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.model.Reason;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Warns of the hazards of pods, while there is still time to act. Pure. */
final class HazardSymptoms {
  private static final String PROTECTION =
      "In mode clean, sandsweep protects the files when the pod ends.";

  private HazardSymptoms() {}

  static List<Symptom> of(Survey survey) {
    var symptoms = new ArrayList<Symptom>();
    for (Sandbox pod : survey.sandboxes()) {
      for (Hazard hazard : pod.risks().hazards()) {
        of(hazard, pod).ifPresent(symptom -> symptoms.add(symptom.about(pod.id())));
      }
    }
    return symptoms;
  }

  private static Optional<Symptom> of(Hazard hazard, Sandbox pod) {
    String what = Character.toUpperCase(hazard.what().charAt(0)) + hazard.what().substring(1);
    return switch (hazard.kind()) {
      case FOREIGN_MOUNT ->
          Optional.of(
              Symptom.of(
                  Reason.DATA_AT_RISK,
                  hazard.path(),
                  what + ". When the pod ends, the kubelet will delete the files on it.",
                  "Unmount it on the node before the pod is deleted, evicted or finishes. "
                      + PROTECTION));
      case DELETED_THROUGH ->
          Optional.of(
              Symptom.of(
                  Reason.DATA_AT_RISK,
                  hazard.path(),
                  what
                      + ". The kubelet has deleted the files on it, and does so again at each retry.",
                  "Unmount it on the node before you restore the files."));
      // Once nothing runs in the pod, its teardown reports the files.
      case STRANDED_FILES, NOT_MOUNTED ->
          Optional.of(
                  Symptom.of(
                      Reason.VOLUME_NOT_MOUNTED,
                      hazard.path(),
                      what
                          + " at "
                          + hazard.path()
                          + ", and the pod runs. A container that has started since then writes to the node's own disk.",
                      "Copy out any files in that directory, then delete the pod, so that its successor gets the volume. The volume's driver may delete the files with the pod. "
                          + PROTECTION))
              .filter(it -> !pod.risks().processes().isEmpty());
      case COVERED_FILES ->
          Optional.of(
                  Symptom.of(
                      Reason.DATA_AT_RISK,
                      hazard.path(),
                      what
                          + " at "
                          + hazard.path()
                          + ". They are on the node's own disk and may be the only copy, and the volume's driver may delete them with the pod.",
                      "A container that started while the volume was not mounted still writes there. "
                          + PROTECTION))
              .filter(it -> !pod.risks().processes().isEmpty());
      case EMPTY -> Optional.empty();
    };
  }
}
