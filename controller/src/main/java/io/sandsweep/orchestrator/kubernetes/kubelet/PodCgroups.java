package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds pod cgroups at exactly the depths where this node's kubelet makes them, under either
 * driver. A search at any depth would find a nested cluster's live pods.
 */
public final class PodCgroups {
  private static final String QOS = "(?:burstable|besteffort)";

  /** kind puts {@code kubelet} before every level. */
  private static final List<String> TOPS =
      List.of(
          "kubepods", "kubepods.slice", "kubelet/kubepods", "kubelet.slice/kubelet-kubepods.slice");

  /**
   * A runtime that does not use systemd takes the kubelet's {@code <slice>:<runtime>:<id>} for a
   * plain name, and makes that cgroup at the top of the tree or below its own.
   */
  private static final List<String> MISPLACED_IN = List.of(".", "system.slice/containerd.service");

  private static final Pattern QOS_CLASS =
      Pattern.compile(QOS + "|(?:kubelet-)?kubepods-" + QOS + "\\.slice");
  private static final Pattern CGROUPFS_POD = Pattern.compile("pod([0-9a-f]{8}[0-9a-f-]*)");
  private static final Pattern SYSTEMD_POD =
      Pattern.compile("(?:kubelet-)?kubepods-(?:" + QOS + "-)?pod([^-]+)\\.slice(?::.*)?");

  private PodCgroups() {}

  static Map<String, List<HostPath>> find(HostPath cgroupRoot) throws IOException {
    var found = new TreeMap<String, List<HostPath>>();
    for (HostPath hierarchy : Cgroup.hierarchies(Fd.realPath(cgroupRoot))) {
      for (String parent : MISPLACED_IN) {
        for (HostPath child : Cgroup.childrenOf(hierarchy.resolve(parent))) {
          String name = child.name().toString();
          podOf(name)
              .filter(id -> name.contains(".slice:"))
              .ifPresent(id -> found.computeIfAbsent(id, key -> new ArrayList<>()).add(child));
        }
      }
      for (String top : TOPS) {
        for (HostPath child : Cgroup.childrenOf(hierarchy.resolve(top))) {
          boolean isClass = QOS_CLASS.matcher(child.name().toString()).matches();
          for (HostPath pod : isClass ? Cgroup.childrenOf(child) : List.of(child)) {
            podOf(pod.name().toString())
                .ifPresent(id -> found.computeIfAbsent(id, key -> new ArrayList<>()).add(pod));
          }
        }
      }
    }
    return found;
  }

  public static Optional<String> podOf(String cgroupName) {
    if (!cgroupName.contains("pod")) {
      return Optional.empty();
    }
    Matcher systemd = SYSTEMD_POD.matcher(cgroupName);
    if (systemd.matches()) {
      return Optional.of(systemd.group(1).replace('_', '-'));
    }
    Matcher cgroupfs = CGROUPFS_POD.matcher(cgroupName);
    return cgroupfs.matches() ? Optional.of(cgroupfs.group(1)) : Optional.empty();
  }
}
