package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.csi.CsiPaths;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Sha256;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where each CSI volume is on the node. A volume is staged once for the node, at {@code
 * <driver>/<hash of its handle>/globalmount} or, before 1.24, {@code pv/<name>/globalmount}, and
 * each pod's mount is a bind of that. Volumes go by the names that volumesInUse gives them.
 */
final class VolumeIndex {
  private static final int REFERENCES_NAMED = 20;
  private static final HostPath STAGING = HostPath.of("globalmount");

  /** {@code volume} is null if nothing says which it is. */
  record Staged(HostPath directory, Mount mount, @Nullable Volume volume) {}

  /** A pod's mount of a volume, or its bind of a raw block volume. */
  record Published(String pod, Mount mount, Volume volume) {}

  private final Survey survey;
  private final Set<String> ending;
  private final HostPath csi;
  private final List<Published> published = new ArrayList<>();
  private final Map<HostPath, Staged> staged = new LinkedHashMap<>();
  private @Nullable Map<String, Set<String>> podsByRecord;

  /** {@code ending} are the ids of the pods that are over, and still listed. */
  VolumeIndex(HostPath kubeletRoot, Survey survey, Set<String> ending) throws IOException {
    this.ending = ending;
    this.survey = survey;
    csi = csiDirectory(kubeletRoot);
    survey.sandboxes().forEach(this::addPublished);
    var byDirectory = new HashMap<HostPath, Volume>();
    published.forEach(
        it -> directoriesOf(it.volume).forEach(directory -> byDirectory.put(directory, it.volume)));
    for (Mount mount : survey.table().mounts()) {
      if (mount.point().isWithin(csi)) {
        directoryOf(mount.point().relativeTo(csi))
            .ifPresent(
                found ->
                    staged.computeIfAbsent(
                        found,
                        directory ->
                            new Staged(
                                directory,
                                mount,
                                Optional.ofNullable(byDirectory.get(directory))
                                    .or(() -> recordIn(directory))
                                    .orElse(null))));
      }
    }
  }

  private static HostPath csiDirectory(HostPath kubeletRoot) throws SystemCallException {
    HostPath usual = Fd.realPath(kubeletRoot).resolve("plugins/kubernetes.io/csi");
    try {
      return Fd.realPath(usual);
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT, Errno.ENOTDIR)) {
        return usual;
      }
      throw failure;
    }
  }

  private void addPublished(Sandbox pod) {
    var byName = new HashMap<String, Volume>();
    pod.volumes().forEach(volume -> byName.put(volume.name(), volume));
    for (Mount mount : survey.mountsOf(pod)) {
      HostPath point = mount.point();
      Optional<Volume> volume = Optional.empty();
      if (point.name().equals(PodFiles.CSI_TARGET) && CsiPaths.isInPodVolume(point)) {
        volume = Optional.ofNullable(byName.get(point.parent().name().toString()));
      } else if (CsiPaths.isBlockBind(point)) {
        boolean isDevice = point.parent().name().toString().equals("dev");
        HostPath name = (isDevice ? point.parent().parent() : point.parent()).name();
        volume = recordIn(csi.resolve("volumeDevices").resolve(name).resolve("data"));
      }
      volume.ifPresent(found -> published.add(new Published(pod.id(), mount, found)));
    }
  }

  private Optional<Volume> recordIn(HostPath directory) {
    try (Directory all = Directory.at(csi)) {
      return PodFiles.recordIn(all, directory.relativeTo(csi));
    } catch (SystemCallException none) {
      return Optional.empty();
    }
  }

  /** The kubelet's directory for CSI, symlink-free. */
  HostPath csi() {
    return csi;
  }

  List<Published> published() {
    return published;
  }

  Collection<Staged> staged() {
    return staged.values();
  }

  /** The volume's directory, for a path that is relative to {@link #csi} and in a staging mount. */
  Optional<HostPath> directoryOf(HostPath relative) {
    List<HostPath> names = relative.names();
    return names.size() >= 3 && names.get(2).equals(STAGING)
        ? Optional.of(csi.resolve(names.get(0)).resolve(names.get(1)))
        : Optional.empty();
  }

  /** Where it would be staged, by a current kubelet and by an old one. */
  List<HostPath> directoriesOf(Volume volume) {
    return List.of(
        csi.resolve(HostPath.of("/" + volume.driver()).relativeTo(HostPath.ROOT))
            .resolve(Sha256.hex(volume.handle())),
        csi.resolve("pv/" + volume.name()));
  }

  /** The pods that have a record of it, which they get before the mount and keep after it. */
  Set<String> podsWithRecordOf(Volume volume) {
    return podsWithRecord(NodeFacts.uniqueName(volume));
  }

  /** The same, for the volume that is staged in this directory. */
  Set<String> podsWithRecordOf(HostPath directory) {
    return podsWithRecord(directory.toString());
  }

  /** A record that an ending pod has lost may have been of any volume. */
  private Set<String> podsWithRecord(String key) {
    Stream<String> forgetful =
        survey.sandboxes().stream()
            .filter(
                pod ->
                    ending.contains(pod.id())
                        && pod.roots().stream().anyMatch(PodFiles::hasLostARecord))
            .map(Sandbox::id);
    return Stream.concat(records().getOrDefault(key, Set.of()).stream(), forgetful)
        .collect(Collectors.toSet());
  }

  private Map<String, Set<String>> records() {
    if (podsByRecord == null) {
      var pods = new HashMap<String, Set<String>>();
      for (Sandbox pod : survey.sandboxes()) {
        for (HostPath root : pod.roots()) {
          for (Volume volume : PodFiles.recordedVolumes(root)) {
            Stream.concat(
                    Stream.of(NodeFacts.uniqueName(volume)),
                    directoriesOf(volume).stream().map(HostPath::toString))
                .forEach(name -> pods.computeIfAbsent(name, key -> new HashSet<>()).add(pod.id()));
          }
        }
      }
      podsByRecord = pods;
    }
    return podsByRecord;
  }

  /**
   * The host's mounts of this that belong to no pod and to no staged volume. The kubelet does not
   * unstage a volume while there is one. It ignores a second view of the staging mount itself, such
   * as GKE's, and unmounting that would unmount the original.
   */
  List<Holder> otherMountsOf(Location source) {
    MountTable table = survey.table();
    List<Mount> all =
        table.mounts().stream().filter(mount -> mount.source().isWithin(source)).toList();
    Set<Optional<Location>> stagedOn =
        all.stream()
            .filter(mount -> mount.point().isWithin(csi))
            .map(table::anchorOf)
            .collect(Collectors.toSet());
    return all.stream()
        .filter(
            mount ->
                !stagedOn.contains(table.anchorOf(mount)) && !survey.claims().containsKey(mount))
        .map(Mount::point)
        .distinct()
        .limit(REFERENCES_NAMED)
        .map(point -> Holder.ofKernel(HolderKind.REFERENCE, point))
        .toList();
  }
}
