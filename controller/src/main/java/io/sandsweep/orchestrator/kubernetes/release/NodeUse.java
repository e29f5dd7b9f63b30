package io.sandsweep.orchestrator.kubernetes.release;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodFiles;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Looks on the node for signs that a staged volume is still used. It only reads, on a host thread.
 */
record NodeUse(HostPath kubeletRoot, StagedVolume staged, Survey survey) {
  private static final String OWNER = "release";
  private static final int BINDS_NAMED = 5;

  /** Each is a reason to refuse. Once the driver has been called, only a new user is one. */
  List<String> signs(boolean beforeTheCall) throws IOException {
    var signs = new ArrayList<String>();
    for (Sandbox pod : survey.sandboxes()) {
      for (HostPath root : pod.roots()) {
        signs.addAll(recordsOf(pod, root));
      }
    }
    signs.addAll(blockRecords());
    var filter = new MountFilter(survey.table()).inDirectory(OWNER, staged.path());
    stagingMounts().forEach(mount -> filter.inFilesystem(OWNER, mount.source().device()));
    Namespaces namespaces = Namespaces.read(filter);
    signs.addAll(binds(namespaces));
    if (beforeTheCall) {
      signs.addAll(new VolumeHolders(stagingMounts(), namespaces).signs());
    }
    try (Directory parent = Directory.at(staged.path().parent())) {
      if (Listing.holdsData(parent, staged.path().name())) {
        signs.add(
            "%s is not mounted and holds files, which the driver may delete; move them away"
                .formatted(staged.path()));
      }
    }
    return signs;
  }

  /** Some drivers mount the volume one level below the staging directory. */
  List<Mount> stagingMounts() {
    return survey.table().mounts().stream()
        .filter(it -> it.point().isWithin(staged.path()))
        .toList();
  }

  private List<String> recordsOf(Sandbox pod, HostPath root) throws IOException {
    var signs = new ArrayList<String>();
    try (Directory pods = Directory.at(root.parent())) {
      Listing.eachIn(
          pods,
          root.name().resolve("volumes/kubernetes.io~csi"),
          (plugin, name) -> {
            Optional<VolumeRecord> record = VolumeRecord.read(plugin, name);
            HostPath target = plugin.path().resolve(name).resolve(PodFiles.CSI_TARGET);
            if (record.filter(it -> it.isOf(staged.volume())).isPresent()) {
              signs.add("pod " + pod.name() + " has a record of it in " + target.parent());
            } else if (record.isEmpty()
                && survey.mountsOf(pod).stream().anyMatch(it -> it.point().equals(target))) {
              signs.add(
                  "pod %s has a volume with no record at %s, which may be this one"
                      .formatted(pod.name(), target));
            }
          });
    }
    return signs;
  }

  /** The kubelet keeps the record of a raw block volume outside the pod's directory. */
  private List<String> blockRecords() throws IOException {
    var signs = new ArrayList<String>();
    try (Directory csi = Directory.at(kubeletRoot.resolve(StagedVolume.CSI))) {
      Listing.eachIn(
          csi,
          HostPath.of("volumeDevices"),
          (all, name) ->
              VolumeRecord.read(all, name.resolve("data"))
                  .filter(it -> it.isOf(staged.volume()))
                  .ifPresent(
                      it ->
                          signs.add(
                              "it is set up as a raw block volume in "
                                  + all.path().resolve(name))));
    }
    return signs;
  }

  /** In every namespace: a container keeps its bind after the host's has gone. */
  private List<String> binds(Namespaces namespaces) {
    var sources = new ArrayList<Location>();
    survey
        .table()
        .containing(staged.path().parent())
        .ifPresent(disk -> sources.add(disk.locate(staged.path())));
    stagingMounts().forEach(mount -> sources.add(mount.source()));
    var signs = new ArrayList<String>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      Holder keeper = namespace.keeper();
      String where = keeper == null ? "" : " in the mount namespace of pid " + keeper.pid();
      namespace.table().mounts().stream()
          .filter(mount -> sources.stream().anyMatch(mount.source()::isWithin))
          .filter(mount -> !staged.isSeenAt(mount.point()))
          .limit(BINDS_NAMED - signs.size())
          .forEach(mount -> signs.add("it is also mounted at " + mount.point() + where));
    }
    namespaces
        .possibleUserOf(OWNER)
        .ifPresent(
            keeper ->
                signs.add(
                    "it may be mounted in the mount namespace of pid %d, which cannot be examined"
                        .formatted(keeper.pid())));
    return signs;
  }
}
