package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.DeadFuse;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Risks;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds the files that would be lost if a pod ended now. The kubelet deletes an emptyDir through
 * any mount, and some CSI drivers delete a target that is not mounted with all that is in it.
 *
 * <p>Before it tears down a volume of any kind, the kubelet removes {@code
 * volume-subpaths/<volume>}. A file there makes that fail, and the kubelet then leaves the volume
 * alone until its next try. That file is the marker. No container can see it.
 */
final class PodRisks {
  static final HostPath MARKER = HostPath.of(".sandsweep-protects-this-volume");
  static final String EMPTY_DIR = "kubernetes.io~empty-dir";
  private static final int MAX_PROCESSES = 32;

  /**
   * What the last survey found. Replaced whole, since an abandoned survey may still be running.
   *
   * @param dormant the pods that had no cgroup and no risk. Nothing runs that could change that,
   *     and a node may have thousands.
   */
  private record Last(Set<String> dormant, Set<String> atRisk) {}

  private volatile Last last = new Last(Set.of(), Set.of());

  /** Of the pods that have any, by id. */
  Map<String, Risks> find(
      Directory pods, Set<String> ids, Map<String, List<HostPath>> cgroups, MountTable table) {
    var mounts = new HashMap<String, List<Mount>>();
    for (Mount mount : table.mounts()) {
      if (mount.point().parent().isWithin(pods.path())) {
        String id = mount.point().relativeTo(pods.path()).names().get(0).toString();
        mounts.computeIfAbsent(id, key -> new ArrayList<>()).add(mount);
      }
    }
    Last before = last;
    var now = new Last(new HashSet<>(), new HashSet<>());
    var found = new HashMap<String, Risks>();
    try (var beneath = new BeneathMounts(pods)) {
      for (String id : ids) {
        var pod = new Pod(pods, HostPath.parse(id), cgroups.getOrDefault(id, List.of()));
        var hazards =
            new ArrayList<>(pod.foreignMounts(mounts.getOrDefault(id, List.of()), table, beneath));
        Set<HostPath> markers = Set.of();
        if (!pod.cgroups.isEmpty() || !hazards.isEmpty() || !before.dormant.contains(id)) {
          markers = pod.markers();
          hazards.addAll(pod.csiTargets(table, beneath, markers));
        }
        boolean atRisk = hazards.stream().anyMatch(Hazard::needsMarker);
        // An empty target matters only as the sign that files were saved, and not deleted.
        if (atRisk || !markers.isEmpty() || before.atRisk.contains(id)) {
          found.put(
              id, new Risks(List.copyOf(hazards), markers, atRisk ? pod.processes() : List.of()));
        }
        if (atRisk) {
          now.atRisk.add(id);
        } else if (pod.cgroups.isEmpty() && markers.isEmpty()) {
          now.dormant.add(id);
        }
      }
    }
    last = now;
    return found;
  }

  /**
   * A volume's own mount may come. It may also go if its directory goes with it, since no pod can
   * then write there.
   */
  static boolean isRoutine(Directory pods, Mount mount, boolean hasGone, MountTable before) {
    if (!mount.point().parent().isWithin(pods.path())) {
      // Another view of the pods, whose mounts come and go with the originals.
      return true;
    }
    HostPath inPods = mount.point().relativeTo(pods.path());
    return VolumePlace.of(mount.point(), inPods.names().get(0).toString())
            .filter(place -> place.isOwn(mount, before))
            .isPresent()
        && (!hasGone || Listing.isAbsent(pods, inPods));
  }

  /** The first few of each of a pod's cgroups. None if it has too many cgroups to read. */
  static List<Integer> processesIn(List<HostPath> cgroups, int ofEach, int inAll) {
    try {
      Optional<Cgroup> tree = cgroups.isEmpty() ? Optional.empty() : Cgroup.read(cgroups.get(0));
      return tree.stream()
          .flatMap(Cgroup::leavesFirst)
          .flatMap(cgroup -> cgroup.processes().stream().limit(ofEach))
          .limit(inAll)
          .toList();
    } catch (SystemCallException tooLarge) {
      return List.of();
    }
  }

  /** What cannot be read of one pod is left to its inspection, which reports that. */
  private record Pod(Directory pods, HostPath id, List<HostPath> cgroups) {
    private HostPath root() {
      return pods.path().resolve(id);
    }

    private HostPath markerOf(HostPath volume) {
      return root().resolve(PodFiles.SUBPATHS).resolve(volume).resolve(MARKER);
    }

    /**
     * One for each volume, however many mounts a workload has made in it. FUSE mounts come last,
     * because {@link HazardSymptoms} may find them harmless.
     */
    List<Hazard> foreignMounts(List<Mount> mounts, MountTable table, BeneathMounts beneath) {
      var hazards = new TreeMap<HostPath, Hazard>();
      for (Mount mount : mounts.stream().sorted(Comparator.comparing(Mount::isFuse)).toList()) {
        VolumePlace.of(mount.point(), id.toString())
            .filter(place -> !hazards.containsKey(place.top()) && isAtRisk(mount, place, table))
            // The kubelet cannot unlink a file that is bound here, as KubeVirt's disks are.
            .filter(place -> !beneath.coversAFile(mount, table))
            .ifPresent(place -> hazards.put(place.top(), foreignMount(mount, place, table)));
      }
      return List.copyOf(hazards.values());
    }

    private boolean isAtRisk(Mount mount, VolumePlace place, MountTable table) {
      if (!place.isDisposable() || place.isOwn(mount, table) || mount.readOnly()) {
        return false;
      }
      // The kubelet unmounts a tmpfs first, and gives up while anything is mounted in it.
      boolean isOutOfReach =
          !mount.point().equals(place.top())
              && (table.isCovered(mount)
                  || table.at(place.top()).filter(top -> place.isOwn(top, table)).isPresent());
      // The pod's own files go anyway.
      return !isOutOfReach && table.locate(root()).filter(mount.source()::isWithin).isEmpty();
    }

    private Hazard foreignMount(Mount mount, VolumePlace place, MountTable table) {
      boolean isLost = hasBeenDeleted(place) && DeadFuse.among(List.of(mount), table).isEmpty();
      return new Hazard(
          isLost ? Hazard.Kind.DELETED_THROUGH : Hazard.Kind.FOREIGN_MOUNT,
          place.toPlace(List.of()),
          markerOf(place.name()),
          new Hazard.Foreign(mount.filesystem(), mount.point()));
    }

    /** The kubelet removes its note that the volume is ready just before it deletes the volume. */
    private boolean hasBeenDeleted(VolumePlace place) {
      HostPath notes = id.resolve("plugins").resolve(EMPTY_DIR);
      String prefix = place.plugin().equals(EMPTY_DIR) ? "" : "wrapped_";
      return !Listing.isAbsent(pods, notes)
          && Listing.isAbsent(pods, notes.resolve(HostPath.parse(prefix + place.name())));
    }

    Set<HostPath> markers() {
      var markers = new HashSet<HostPath>();
      eachIn(
          id.resolve(PodFiles.SUBPATHS),
          (subPaths, volume) -> {
            try (Directory directory = subPaths.enter(volume)) {
              directory.requirePlain(MARKER);
              markers.add(markerOf(volume));
            }
          });
      return Set.copyOf(markers);
    }

    List<Hazard> csiTargets(MountTable table, BeneathMounts beneath, Set<HostPath> markers) {
      var hazards = new ArrayList<Hazard>();
      eachIn(
          id.resolve("volumes").resolve(PodFiles.CSI),
          (plugin, name) -> {
            HostPath target = plugin.path().resolve(name).resolve(PodFiles.CSI_TARGET);
            if (table.at(target).isPresent() && beneath.coversNothing(target)) {
              return;
            }
            try (Directory volume = plugin.enter(name)) {
              if (volume.statusOf(PodFiles.CSI_TARGET).type() == FileType.DIRECTORY) {
                hazards.add(unmounted(volume, name, target));
              }
            } catch (SystemCallException failure) {
              // Where the kernel cannot show what a mount covers, a marker is the sign of files.
              if (failure.is(Errno.EXDEV)
                  && beneath.holdsData(target).orElse(markers.contains(markerOf(name)))) {
                hazards.add(
                    new Hazard(
                        Hazard.Kind.COVERED_FILES,
                        Place.of(Volume.named(name.toString()), target),
                        markerOf(name),
                        null));
              }
            }
          });
      return hazards;
    }

    private Hazard unmounted(Directory volume, HostPath name, HostPath target) throws IOException {
      // In this order, so that what the last process writes before it exits is seen.
      Hazard.Kind ifEmpty = processes().isEmpty() ? Hazard.Kind.EMPTY : Hazard.Kind.NOT_MOUNTED;
      boolean holdsFiles = Listing.holdsData(volume, PodFiles.CSI_TARGET);
      return new Hazard(
          holdsFiles ? Hazard.Kind.STRANDED_FILES : ifEmpty,
          Place.of(Volume.named(name.toString()), target),
          markerOf(name),
          null);
    }

    List<Integer> processes() {
      return processesIn(cgroups, 1, MAX_PROCESSES);
    }

    private void eachIn(HostPath directory, Listing.Visitor visitor) {
      try (Directory parent = pods.descend(directory)) {
        for (Directory.Entry entry : parent.list()) {
          try {
            visitor.visit(parent, entry.name());
          } catch (IOException absentOrMounted) {
            // On to the next.
          }
        }
      } catch (SystemCallException none) {
        // Most pods have no such directory.
      }
    }
  }
}
