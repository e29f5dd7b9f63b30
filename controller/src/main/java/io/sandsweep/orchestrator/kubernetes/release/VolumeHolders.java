package io.sandsweep.orchestrator.kubernetes.release;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.SymlinkResolver;
import io.sandsweep.linux.proc.DetachedHolds;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.KernelHolds;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.OverlayLayers;
import io.sandsweep.linux.proc.UnresolvedLayers;
import io.sandsweep.linux.sys.FileId;
import io.sandsweep.linux.tree.TreeSearch;
import io.sandsweep.model.Platform;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Looks for whatever has a staged volume's files open. The driver's unmount is no guard: it
 * succeeds under a holder that came through a copy, a detached bind or an overlay, and the disk is
 * then taken from that holder.
 */
record VolumeHolders(List<Mount> stagingMounts, Namespaces namespaces) {
  private static final int HOLDERS_NAMED = 5;
  private static final String VOLUME = "volume";

  /** Each is a reason to refuse. */
  List<String> signs() throws IOException {
    var signs = new ArrayList<String>();
    if (!stagingMounts.isEmpty()) {
      HolderSearch.run(
              namespaces,
              HolderSearch.Depth.EVERYTHING,
              HolderSearch.Targets.byMount(
                  mount -> isOfVolume(mount) ? List.of(VOLUME) : List.<String>of()))
          .of(VOLUME)
          .forEach(holder -> add(signs, "it is in use: ", holder));
      UnresolvedLayers layers = new OverlayLayers(namespaces).unresolved();
      for (Mount mount : stagingMounts) {
        layers.possiblyOn(mount.point()).ifPresent(it -> add(signs, "it may be in use: ", it));
      }
      loopsThatMayUseIt().forEach(loop -> add(signs, "it may be in use: ", loop));
    }
    String detached =
        stagingMounts.isEmpty()
            ? "a disk that may be this volume is in use through a detached mount: "
            : "its filesystem is in use through a detached mount: ";
    DetachedHolds.forEach(namespaces, devices(), hold -> add(signs, detached, hold.holder()))
        .forEach(pid -> add(signs, "it may be in use: ", Holder.ofHidden(pid)));
    return signs;
  }

  /** If it was attached through a mount that the host lacks, only its file's name is known. */
  private List<Holder> loopsThatMayUseIt() throws IOException {
    MountTable host = namespaces.host().table();
    var symlinks = new SymlinkResolver(host);
    Map<HostPath, Holder> unresolved =
        KernelHolds.files(host).stream()
            .map(KernelHolds.Hold::holder)
            .filter(loop -> !loop.path().isMarkedDeleted())
            .filter(loop -> symlinks.resolve(loop.path()).isEmpty())
            .collect(
                Collectors.toMap(loop -> loop.path().name(), loop -> loop, (one, other) -> one));
    var names = new HashSet<HostPath>();
    for (Mount mount : stagingMounts) {
      if (!unresolved.isEmpty()
          && mount.isLocal()
          && !TreeSearch.visitAll(
              mount.point(),
              HostPath.DOT,
              (visit, status) -> {
                if (unresolved.containsKey(visit.name())) {
                  names.add(visit.name());
                }
              })) {
        names.addAll(unresolved.keySet());
      }
    }
    unresolved.keySet().retainAll(names);
    return List.copyOf(unresolved.values());
  }

  private boolean isOfVolume(Mount mount) {
    return stagingMounts.stream().anyMatch(staging -> mount.source().isWithin(staging.source()));
  }

  /** If the staging mount itself was detached, the volume can be any disk that the host lacks. */
  private Predicate<String> devices() {
    if (stagingMounts.isEmpty()) {
      Set<String> onHost =
          namespaces.host().table().mounts().stream()
              .map(mount -> mount.source().device())
              .collect(Collectors.toSet());
      return device -> !device.startsWith("0:") && !onHost.contains(device);
    }
    var devices = new HashSet<String>();
    for (Mount mount : stagingMounts) {
      devices.add(mount.source().device());
      if (mount.isLocal()) {
        // On btrfs a file has its subvolume's device.
        FileId.of(mount.point()).ifPresent(top -> devices.add(top.device()));
      }
    }
    return devices::contains;
  }

  private static void add(List<String> signs, String lead, Holder holder) {
    if (signs.size() < HOLDERS_NAMED) {
      signs.add(lead + HolderText.describe(holder.untraced(), Reader.onNode(Platform.KUBERNETES)));
    }
  }
}
