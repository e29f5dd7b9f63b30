package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.NodeCause;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.Uuids;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds mounts that are named after a pod, outside the directories that the kubelet tears down with
 * it. Whoever made such a mount has to remove it, so they are only reported. Pure.
 *
 * @param logged the ids of the pods that have a directory of logs
 */
record PodLeaks(Survey survey, Set<String> logged) {
  private static final Pattern UID = Pattern.compile(Uuids.REGEX);

  /** Other UUIDs name volumes and disks. Here the path itself says that it is a pod's. */
  private static final Pattern BEFORE_A_POD = Pattern.compile(".*/pods?[-_/]?");

  private static final Pattern IN_TREE_BLOCK_BIND =
      Pattern.compile(
          ".*/plugins/kubernetes\\.io[/~](?!csi/)[^/]+/volumeDevices/.+/" + UID.pattern());

  List<Symptom> symptoms() {
    var pods = new HashSet<>(logged);
    survey.sandboxes().forEach(pod -> pods.add(pod.id()));
    var seen = new HashSet<Optional<Location>>();
    var leaked = new HashSet<Integer>();
    var symptoms = new ArrayList<Symptom>();
    for (Mount mount : survey.table().parentsFirst()) {
      if (leaked.contains(mount.parentId())) {
        leaked.add(mount.id());
      } else if (!survey.claims().containsKey(mount)) {
        podOf(mount.point().toString(), pods)
            .ifPresent(
                pod -> {
                  leaked.add(mount.id());
                  if (seen.add(survey.table().anchorOf(mount))) {
                    symptoms.add(symptom(mount, pod));
                  }
                });
      }
    }
    return symptoms;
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
