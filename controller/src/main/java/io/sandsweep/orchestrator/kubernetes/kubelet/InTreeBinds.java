package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.util.HashSet;
import java.util.Set;

/**
 * The in-tree iSCSI, Fibre Channel and RBD plugins keep no file in a pod's directory. A restarted
 * kubelet finds such a device only by following the pod's bind to its global mount, and without the
 * bind never detaches it. Pure.
 */
public final class InTreeBinds {
  private static final Set<HostPath> PLUGINS =
      Set.of(
          HostPath.of("kubernetes.io~iscsi"),
          HostPath.of("kubernetes.io~fc"),
          HostPath.of("kubernetes.io~rbd"));

  private InTreeBinds() {}

  public static Set<HostPath> of(Sandbox pod, Survey survey) {
    var binds = new HashSet<HostPath>();
    for (Mount mount : survey.mountsOf(pod)) {
      HostPath plugin = mount.point().parent();
      if (PLUGINS.contains(plugin.name())
          && plugin.parent().toString().endsWith("/" + pod.id() + "/volumes")) {
        binds.add(mount.point());
      }
    }
    return Set.copyOf(binds);
  }
}
