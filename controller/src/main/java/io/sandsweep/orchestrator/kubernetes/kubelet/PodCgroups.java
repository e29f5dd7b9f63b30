package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Uuids;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds pod cgroups at exactly the depths where this node's kubelet makes them, under either
 * driver. Taking every cgroup with such a name would take a nested cluster's live pods too.
 *
 * <p>A kubelet with a {@code --cgroup-root} of its own, or a runtime in another service, puts them
 * below an unusual parent. That parent counts only while one of its pods has a directory here.
 */
public final class PodCgroups {
  private static final String QOS = "(?:burstable|besteffort)";

  /** kind puts {@code kubelet} before every level. */
  private static final List<HostPath> USUAL_PARENTS =
      Stream.of(
              ".",
              "system.slice/containerd.service",
              "kubepods",
              "kubepods.slice",
              "kubelet/kubepods",
              "kubelet.slice/kubelet-kubepods.slice")
          .map(HostPath::of)
          .toList();

  /** systemd puts the names of a slice's ancestors before its own. */
  private static final String SLICE = "(?:[\\w.-]+-)?kubepods";

  private static final Pattern TOP = Pattern.compile("kubepods|" + SLICE + "\\.slice");
  private static final Pattern QOS_CLASS =
      Pattern.compile(QOS + "|" + SLICE + "-" + QOS + "\\.slice");
  private static final Pattern CGROUPFS_POD = Pattern.compile("pod([0-9a-f]{8}[0-9a-f-]*)");
  private static final Pattern SYSTEMD_POD =
      Pattern.compile(SLICE + "-(?:" + QOS + "-)?pod([^-]+)\\.slice(?::.*)?");
  private static final Pattern CONTAINER = Pattern.compile("[0-9a-f]{64}");

  private static final int DEEPEST_PARENT = 6;
  private static final int MOST_SEARCHED = 5000;

  /**
   * Replaced whole, since an abandoned survey may still be running.
   *
   * @param pods those that had a directory
   * @param unusualParents relative to a hierarchy
   * @param classes the cgroups in which the kubelet makes those of pods, one for each QoS class
   */
  private record Last(Set<String> pods, Set<HostPath> unusualParents, Set<HostPath> classes) {}

  private final HostPath cgroupRoot;
  private volatile Last last = new Last(Set.of(), Set.of(), Set.of());

  PodCgroups(HostPath cgroupRoot) {
    this.cgroupRoot = cgroupRoot;
  }

  /** By pod id. {@code pods} are the ids that have a directory, which comes after the cgroup. */
  Map<String, List<HostPath>> find(Set<String> pods) throws IOException {
    List<HostPath> hierarchies = Cgroup.hierarchies(Fd.realPath(cgroupRoot));
    Last before = last;
    Set<HostPath> unusual = before.unusualParents;
    var classes = new HashSet<HostPath>();
    Map<String, List<HostPath>> found = read(hierarchies, unusual, pods, classes);
    Set<String> placed = found.keySet();
    // Once for each pod that is first seen with no cgroup. On most nodes that is only at the start.
    if (pods.stream().anyMatch(id -> !placed.contains(id) && !before.pods.contains(id))) {
      unusual = searchForParents(hierarchies);
      found = read(hierarchies, unusual, pods, classes);
    }
    last = new Last(Set.copyOf(pods), unusual, classes);
    return found;
  }

  /** Of one pod, where the last {@link #find} has seen the kubelet make them. It lists nothing. */
  List<HostPath> of(String pod) {
    return last.classes.stream().map(it -> childFor(pod, it)).filter(Fd::exists).limit(1).toList();
  }

  static HostPath childFor(String pod, HostPath parent) {
    String name = parent.name().toString();
    return parent.resolve(
        name.endsWith(".slice")
            ? name.replace(".slice", "-pod" + pod.replace('-', '_') + ".slice")
            : "pod" + pod);
  }

  private static Map<String, List<HostPath>> read(
      List<HostPath> hierarchies,
      Set<HostPath> unusualParents,
      Set<String> pods,
      Set<HostPath> classes)
      throws IOException {
    var cgroups = new ArrayList<HostPath>();
    for (HostPath hierarchy : hierarchies) {
      for (HostPath parent : USUAL_PARENTS) {
        cgroups.addAll(podsIn(hierarchy, parent, classes));
      }
      for (HostPath parent : unusualParents) {
        List<HostPath> candidates = podsIn(hierarchy, parent, classes);
        // Two clusters can have a static pod with the same id, but never a pod with the same UUID.
        if (candidates.stream()
            .map(PodCgroups::idOf)
            .anyMatch(id -> pods.contains(id) && Uuids.isUuid(id))) {
          cgroups.addAll(candidates);
        }
      }
    }
    return cgroups.stream()
        .collect(Collectors.groupingBy(PodCgroups::idOf, TreeMap::new, Collectors.toList()));
  }

  /** Adds to {@code classes} those that it comes across. */
  private static List<HostPath> podsIn(HostPath hierarchy, HostPath parent, Set<HostPath> classes)
      throws IOException {
    List<HostPath> children = Cgroup.childrenOf(hierarchy.resolve(parent));
    if (!isNamed(parent, TOP)) {
      return children.stream().filter(PodCgroups::isMisplaced).toList();
    }
    var found = new ArrayList<HostPath>();
    for (HostPath child : children) {
      if (isNamed(child, QOS_CLASS)) {
        // Guaranteed pods lie beside the other two classes.
        classes.addAll(List.of(child, child.parent()));
        found.addAll(Cgroup.childrenOf(child));
      } else {
        found.add(child);
      }
    }
    found.removeIf(cgroup -> idOf(cgroup).isEmpty());
    return found;
  }

  /** Every other parent of pod cgroups, whoever's. It does not look inside a pod or a container. */
  private static Set<HostPath> searchForParents(List<HostPath> hierarchies) throws IOException {
    var parents = new TreeSet<HostPath>();
    for (HostPath hierarchy : hierarchies) {
      var queue = new ArrayList<>(List.of(HostPath.DOT));
      for (int i = 0; i < Math.min(queue.size(), MOST_SEARCHED); i++) {
        HostPath parent = queue.get(i);
        for (HostPath child : Cgroup.childrenOf(hierarchy.resolve(parent))) {
          HostPath relative = child.relativeTo(hierarchy);
          if (isNamed(child, TOP)) {
            parents.add(relative);
          } else if (isMisplaced(child)) {
            parents.add(parent);
          } else if (idOf(child).isEmpty()
              && !CONTAINER.matcher(child.name().toString()).find()
              && relative.names().size() < DEEPEST_PARENT) {
            queue.add(relative);
          }
        }
      }
    }
    USUAL_PARENTS.forEach(parents::remove);
    return parents;
  }

  /**
   * A runtime that does not use systemd takes the kubelet's {@code <slice>:<runtime>:<id>} for a
   * plain name, and makes that cgroup at the top of the tree or below its own.
   */
  private static boolean isMisplaced(HostPath cgroup) {
    return cgroup.name().toString().contains(".slice:") && !idOf(cgroup).isEmpty();
  }

  private static boolean isNamed(HostPath cgroup, Pattern name) {
    return name.matcher(cgroup.name().toString()).matches();
  }

  /** Empty unless it is a pod's. */
  private static String idOf(HostPath cgroup) {
    return podOf(cgroup.name().toString()).orElse("");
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
