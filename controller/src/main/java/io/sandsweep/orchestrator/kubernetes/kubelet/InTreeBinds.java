package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.sandbox.NodeCommand;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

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

  /** A pod's, each with why it stays mounted. */
  public static Map<HostPath, String> of(Sandbox pod, Survey survey) {
    var binds = new TreeMap<HostPath, String>();
    for (Mount mount : survey.mountsOf(pod)) {
      HostPath plugin = mount.point().parent();
      if (PLUGINS.contains(plugin.name())
          && plugin.parent().toString().endsWith("/" + pod.id() + "/volumes")) {
        binds.put(
            mount.point(),
            "the kubelet's only record of an in-tree device, which it must detach. If the kubelet's log shows that it cannot, you must detach the device by hand. Before that, "
                + NodeCommand.clean(pod.id()));
      }
    }
    return binds.isEmpty() ? Map.of() : binds;
  }
}
