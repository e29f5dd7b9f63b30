package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * Finds the sandboxes that look dead and still have a mount, and of which the orchestrator cannot
 * say that they are over. sandsweep leaves those alone, so somebody else must hear of them.
 *
 * @param doubts why each sandbox's standing is unknown, by id
 */
record DoubtfulSandboxes(Layout layout, Survey survey, Map<String, String> doubts) {
  List<Symptom> symptoms() {
    var symptoms = new ArrayList<Symptom>();
    for (Sandbox sandbox : survey.sandboxes()) {
      String doubt = doubts.get(sandbox.id());
      List<Mount> mounts = survey.mountsOf(sandbox);
      if (doubt != null
          && !mounts.isEmpty()
          && sandbox.cgroups().stream().noneMatch(DoubtfulSandboxes::mayHaveTasks)) {
        // A volume matters more than a token.
        Mount mount =
            mounts.stream()
                .min(Comparator.comparing(it -> it.type().equals("tmpfs")))
                .orElseThrow();
        symptoms.add(symptom(sandbox, mount, doubt));
      }
    }
    return symptoms;
  }

  private static boolean mayHaveTasks(HostPath cgroup) {
    try {
      return Cgroup.read(cgroup).filter(Cgroup::populated).isPresent();
    } catch (SystemCallException unreadable) {
      return true;
    }
  }

  private Symptom symptom(Sandbox sandbox, Mount mount, String doubt) {
    return Symptom.of(
            new TeardownCause.MayBeDead(doubt), layout.placeOf(mount.point(), sandbox.volumes()))
        .about(sandbox.id())
        .leaking(mount);
  }
}
