package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import java.util.ArrayList;
import java.util.List;

/** Warns of the hazards of pods, while there is still time to act. Pure. */
final class HazardSymptoms {
  private HazardSymptoms() {}

  static List<Symptom> of(Survey survey) {
    var symptoms = new ArrayList<Symptom>();
    for (Sandbox pod : survey.sandboxes()) {
      for (Hazard hazard : pod.risks().hazards()) {
        // Once nothing runs in the pod, its teardown reports the files in a volume's directory.
        if (hazard.foreign() != null
            || (hazard.needsMarker() && !pod.risks().processes().isEmpty())) {
          symptoms.add(Symptom.of(hazard.cause(), hazard.place()).about(pod.id()));
        }
      }
    }
    return symptoms;
  }
}
