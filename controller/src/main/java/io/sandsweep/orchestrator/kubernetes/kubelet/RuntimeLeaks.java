package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.RunningWorkloads;
import io.sandsweep.model.NodeCause;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Finds mounts that a container runtime has left behind. Every runtime names its mounts after a
 * container, a pod's sandbox or a layer, by 64 hex digits. Such a mount is in use while a process
 * is in a cgroup of that name, or while a container has it mounted.
 */
final class RuntimeLeaks {
  private static final String TASKS = "io.containerd.runtime.v2.task/k8s.io";
  private static final Pattern CONTAINERD =
      Pattern.compile(
          "(.*)/(?:"
              + Pattern.quote(TASKS)
              + "|io\\.containerd\\.grpc\\.v1\\.cri/(?:sandboxes|image-volumes))/(\\w+)/[^/]+");
  private static final Pattern CRI_O = Pattern.compile(".*-containers/\\w+/userdata/[^/]+");
  private static final Pattern ID =
      Pattern.compile("(?<=/)(?:[0-9a-f]{64}(?![0-9a-f])|containerd-mount\\d+)");
  private static final Pattern NETWORK = Pattern.compile(".*/netns/cni-[^/]+");

  /** {@code ids} are those in its path, outermost first. */
  private record Named(Mount mount, List<String> ids) {}

  private RuntimeLeaks() {}

  static List<Symptom> symptoms(Survey survey, LayerOwners layers) throws IOException {
    MountTable table = survey.table();
    List<Mount> networks = table.mounts().stream().filter(RuntimeLeaks::isNetwork).toList();
    List<Named> named =
        table.parentsFirst().stream()
            .filter(mount -> !survey.claims().containsKey(mount))
            .map(mount -> new Named(mount, idsIn(mount.point().toString())))
            .filter(it -> !it.ids.isEmpty())
            .toList();
    if (networks.isEmpty() && named.isEmpty()) {
      return List.of();
    }
    RunningWorkloads running =
        RunningWorkloads.read(
            named.stream().flatMap(it -> it.ids.stream()).collect(Collectors.toSet()));
    var symptoms = new ArrayList<Symptom>();
    networks.stream().filter(running::isDeserted).forEach(mount -> symptoms.add(network(mount)));
    List<Mount> left =
        withoutThoseInContainers(unused(named, running, table), table).stream()
            .map(Named::mount)
            .toList();
    var files = new RuntimeFiles(survey);
    Map<HostPath, String> owners = layers.of(left.stream().map(Mount::point).toList(), files);
    for (Mount mount : left) {
      Optional<String> pod =
          Optional.ofNullable(owners.get(mount.point()))
              .or(
                  () ->
                      bundleOf(mount.point())
                          .flatMap(files::bundleIn)
                          .map(RuntimeFiles.Bundle::pod));
      symptoms.add(leak(mount, pod));
    }
    return symptoms;
  }

  private static boolean isNetwork(Mount mount) {
    return mount.type().equals("nsfs") && NETWORK.matcher(mount.point().toString()).matches();
  }

  /** Whether a mount here is named after a container, and so is for this class to judge. */
  static boolean isTheRuntimes(HostPath point) {
    return !idsIn(point.toString()).isEmpty();
  }

  private static List<String> idsIn(String path) {
    Matcher containerd = CONTAINERD.matcher(path);
    if (containerd.matches()) {
      return List.of(containerd.group(2));
    }
    // The kubelet and the storage drivers name volumes by hashes of the same length.
    return path.contains("/plugins/")
        ? List.of()
        : ID.matcher(path).results().map(id -> id.group()).toList();
  }

  /** The outermost only, and each once. Those inside it are among its holders. */
  private static List<Named> unused(List<Named> named, RunningWorkloads running, MountTable table) {
    Map<Boolean, List<Named>> byUse =
        named.stream()
            .collect(
                Collectors.partitioningBy(
                    it -> it.ids.stream().anyMatch(running::anyInCgroupNamedAfter)));
    // A virtual machine gets its filesystems through binds in its own directory on the host.
    Set<Location> used =
        byUse.getOrDefault(true, List.of()).stream()
            .map(it -> it.mount.source())
            .collect(Collectors.toSet());
    Set<Integer> all = named.stream().map(it -> it.mount.id()).collect(Collectors.toSet());
    var seen = new HashSet<Optional<Location>>();
    return byUse.getOrDefault(false, List.of()).stream()
        .filter(it -> !all.contains(it.mount.parentId()) && !used.contains(it.mount.source()))
        .filter(it -> seen.add(table.anchorOf(it.mount)))
        .toList();
  }

  /**
   * No cgroup is named after a layer, nor after a sandbox that has no process of its own. A
   * container has such a filesystem under a path of its own, unlike a copy of the host's tree.
   */
  private static List<Named> withoutThoseInContainers(List<Named> suspects, MountTable table)
      throws IOException {
    Map<String, List<Named>> byDevice =
        suspects.stream()
            .filter(it -> it.mount.source().path().isRoot())
            .filter(it -> !CONTAINERD.matcher(it.mount.point().toString()).matches())
            .collect(Collectors.groupingBy(it -> it.mount.source().device()));
    if (byDevice.isEmpty()) {
      return suspects;
    }
    var filter = new MountFilter(table);
    byDevice.keySet().forEach(device -> filter.inFilesystem(device, device));
    var inUse = new HashSet<Named>();
    for (Namespaces.Namespace namespace : Namespaces.readInhabited(filter).others()) {
      for (Mount mount : namespace.table().mounts()) {
        byDevice.getOrDefault(mount.source().device(), List.of()).stream()
            .filter(it -> !mount.point().toString().contains(it.ids.get(0)))
            .forEach(inUse::add);
      }
    }
    return suspects.stream().filter(it -> !inUse.contains(it)).toList();
  }

  private static Symptom network(Mount mount) {
    return Symptom.of(new NodeCause.NetworkNamespaceLeft(), mount.point()).leaking(mount);
  }

  /** A container in a virtual machine has no process here, so a wanted pod's is never a leak. */
  private static Symptom leak(Mount mount, Optional<String> pod) {
    return Symptom.of(new NodeCause.RuntimeMountLeft(), mount.point())
        .about(pod.orElse(null))
        .unlessWanted(pod.map(Set::of).orElse(Set.of()))
        .leaking(mount);
  }

  /** The directory with the container's config.json, in the layouts that are known. */
  private static Optional<HostPath> bundleOf(HostPath point) {
    Matcher containerd = CONTAINERD.matcher(point.toString());
    if (containerd.matches()) {
      return Optional.of(
          HostPath.parse(containerd.group(1) + "/" + TASKS + "/" + containerd.group(2)));
    }
    return Optional.of(point.parent()).filter(it -> CRI_O.matcher(point.toString()).matches());
  }
}
