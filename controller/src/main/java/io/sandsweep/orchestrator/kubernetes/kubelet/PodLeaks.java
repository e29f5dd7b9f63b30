package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OverlayOptions;
import io.sandsweep.model.NodeCause;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Uuids;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds mounts that a pod has left outside the directories that the kubelet tears down with it:
 * those that are named after it, that bind its directory, or that show a layer of its container.
 * Whoever made such a mount has to remove it, so they are only reported.
 *
 * @param directory the kubelet's directory of pods, symlink-free
 * @param logged the ids of the pods that have a directory of logs
 */
record PodLeaks(Survey survey, HostPath directory, Set<String> logged) {
  private static final Pattern UID = Pattern.compile(Uuids.REGEX);

  /** Other UUIDs name volumes and disks. Here the path itself says that it is a pod's. */
  private static final Pattern BEFORE_A_POD = Pattern.compile(".*/pods?[-_/]?");

  private static final Pattern IN_TREE_BLOCK_BIND =
      Pattern.compile(
          ".*/plugins/kubernetes\\.io[/~](?!csi/)[^/]+/volumeDevices/.+/" + UID.pattern());

  /** A container's own files, as containerd, CRI-O and Docker keep them. */
  private static final Pattern LAYER =
      Pattern.compile("(.*/(?:snapshots|overlay2?)/[^/]+)/(?:fs|diff|work)(?:/.*)?");

  List<Symptom> symptoms() {
    var pods = new HashSet<>(logged);
    survey.sandboxes().forEach(pod -> pods.add(pod.id()));
    Location all = survey.table().containing(directory).orElseThrow().locate(directory);
    var seen = new HashSet<Optional<Location>>();
    var leaked = new HashSet<Integer>();
    var symptoms = new ArrayList<Symptom>();
    for (Mount mount : survey.table().parentsFirst()) {
      if (leaked.contains(mount.parentId())) {
        leaked.add(mount.id());
      } else if (!survey.claims().containsKey(mount)) {
        podOf(mount.point().toString(), pods)
            .map(pod -> symptom(mount, pod))
            .or(() -> bySource(mount, all))
            .ifPresent(
                symptom -> {
                  leaked.add(mount.id());
                  if (seen.add(survey.table().anchorOf(mount))) {
                    symptoms.add(symptom);
                  }
                });
      }
    }
    return symptoms;
  }

  private Optional<Symptom> bySource(Mount mount, Location allPods) {
    if (RuntimeLeaks.isTheRuntimes(mount.point())) {
      return Optional.empty();
    }
    Location source = mount.source();
    if (source.isWithin(allPods) && !source.equals(allPods)) {
      return Optional.of(
          symptom(mount, source.path().relativeTo(allPods.path()).names().get(0).toString()));
    }
    return layerOf(mount)
        .filter(new RuntimeFiles(survey)::isRemoved)
        .map(
            layer -> Symptom.of(new NodeCause.LayerMountLeft(layer), mount.point()).leaking(mount));
  }

  /** The layer that an overlay writes to, or that a bind is from. */
  private Optional<HostPath> layerOf(Mount mount) {
    MountTable table = survey.table();
    if (mount.type().equals("overlay")) {
      // A node that is itself a container has its root on a layer that only its own host has.
      String root = table.containing(HostPath.ROOT).orElseThrow().source().device();
      return OverlayOptions.workDirectoryIn(mount.options())
          .filter(work -> !mount.source().device().equals(root))
          .flatMap(work -> layerAround(work));
    }
    return layerAround(mount.source().path())
        .map(path -> new Location(mount.source().device(), path))
        .flatMap(
            layer ->
                table.mounts().stream()
                    .filter(it -> layer.isWithin(it.source()))
                    .findFirst()
                    .map(it -> it.point().resolve(layer.path().relativeTo(it.source().path()))));
  }

  private static Optional<HostPath> layerAround(HostPath path) {
    return Optional.of(LAYER.matcher(path.toString()))
        .filter(Matcher::matches)
        .map(it -> HostPath.parse(it.group(1)));
  }

  private static Optional<String> podOf(String path, Set<String> pods) {
    return UID.matcher(path)
        .results()
        .filter(
            uid ->
                pods.contains(uid.group())
                    || BEFORE_A_POD.matcher(path).region(0, uid.start()).matches()
                    || (uid.end() == path.length() && IN_TREE_BLOCK_BIND.matcher(path).matches()))
        .map(uid -> uid.group())
        .findFirst();
  }

  private static Symptom symptom(Mount mount, String pod) {
    boolean isRawBlockBind = IN_TREE_BLOCK_BIND.matcher(mount.point().toString()).matches();
    return Symptom.of(new NodeCause.PodMountLeft(isRawBlockBind), mount.point())
        .about(pod)
        .unlessWanted(Set.of(pod))
        .leaking(mount);
  }
}
