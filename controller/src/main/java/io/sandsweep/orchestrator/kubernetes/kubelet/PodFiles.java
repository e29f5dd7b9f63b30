package io.sandsweep.orchestrator.kubernetes.kubelet;

import static java.util.Comparator.comparing;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Accounts for everything in a pod's directory. What it does not recognise is never disposable. */
public final class PodFiles {
  static final HostPath CSI_METADATA = VolumeRecord.FILE;
  public static final HostPath CSI_TARGET = HostPath.of("mount");

  static final String SUBPATHS = "volume-subpaths";
  static final String CSI = "kubernetes.io~csi";
  private static final Set<String> BOOKKEEPING =
      Set.of("etc-hosts", "containers", "plugins", "volumeDevices", "userns");
  static final Set<String> DISPOSABLE =
      Set.of(
          "kubernetes.io~empty-dir",
          "kubernetes.io~configmap",
          "kubernetes.io~secret",
          "kubernetes.io~projected",
          "kubernetes.io~downward-api",
          "kubernetes.io~git-repo");

  private final List<Part> parts = new ArrayList<>();

  private PodFiles() {}

  public static List<Part> examine(HostPath pod) throws IOException {
    var files = new PodFiles();
    try (Directory pods = Directory.at(pod.parent())) {
      files.eachIn(pods, pod.name(), files::topLevel);
    }
    // A removal stops at the first part that stays. On a full disk that is one which the quarantine
    // had no room for, and what can make the room must have gone before it.
    files.parts.sort(comparing(part -> part.fate() != Fate.DELETE || part.content() != null));
    files.parts.add(new Part(pod, Fate.PRUNE, "the pod's directory"));
    return List.copyOf(files.parts);
  }

  private void topLevel(Directory pod, HostPath name) throws IOException {
    if (BOOKKEEPING.contains(name.toString())) {
      add(pod, name, Fate.DELETE, "the kubelet's bookkeeping", null);
    } else if (name.toString().equals("volumes")) {
      eachIn(pod, name, this::plugin);
    } else if (name.toString().equals(SUBPATHS)) {
      eachIn(pod, name, this::subPaths);
    } else {
      unrecognised(pod, name, null);
    }
  }

  private void plugin(Directory volumes, HostPath plugin) throws IOException {
    if (DISPOSABLE.contains(plugin.toString())) {
      eachIn(
          volumes,
          plugin,
          (parent, name) -> add(parent, name, Fate.DELETE, "a disposable volume", null));
    } else if (plugin.toString().equals(CSI)) {
      eachIn(volumes, plugin, this::csiVolume);
    } else {
      eachIn(
          volumes,
          plugin,
          (parent, name) -> mountPoint(parent, name, Volume.named(name.toString())));
    }
  }

  private void subPaths(Directory all, HostPath volumeName) throws IOException {
    Volume volume = Volume.named(volumeName.toString());
    eachIn(
        all,
        volumeName,
        (containers, container) -> {
          if (container.equals(PodRisks.MARKER)) {
            add(containers, container, Fate.DELETE, "sandsweep's marker", null);
          } else {
            eachIn(containers, container, (parent, index) -> mountPoint(parent, index, volume));
          }
        });
  }

  /** The metadata comes last: while anything of the volume is left, the kubelet may need it. */
  private void csiVolume(Directory plugin, HostPath name) throws IOException {
    Optional<VolumeRecord> metadata = metadata(plugin, name);
    Volume volume = metadata.map(VolumeRecord::volume).orElse(Volume.named(name.toString()));
    boolean isDirectory =
        eachIn(
            plugin,
            name,
            (parent, entry) -> {
              if (entry.equals(CSI_TARGET)) {
                mountPoint(parent, entry, volume);
              } else if (!entry.equals(CSI_METADATA) || metadata.isEmpty()) {
                unrecognised(parent, entry, volume);
              }
            });
    if (isDirectory && metadata.isEmpty()) {
      add(plugin, name, Fate.PRUNE, "the directory of a volume that has no record", volume);
    }
    HostPath file = plugin.path().resolve(name).resolve(CSI_METADATA);
    metadata.ifPresent(
        found ->
            parts.add(
                new Part(
                    file,
                    Fate.DELETE,
                    "the kubelet's record of a volume",
                    volume,
                    found.content())));
  }

  private void mountPoint(Directory parent, HostPath name, Volume volume) throws IOException {
    if (Listing.holdsData(parent, name)) {
      add(
          parent,
          name,
          Fate.RESCUE,
          "files in the unmounted directory of volume \"" + volume.name() + "\"",
          volume);
    } else {
      add(parent, name, Fate.PRUNE, "a mount point", volume);
    }
  }

  private void unrecognised(Directory parent, HostPath name, @Nullable Volume volume)
      throws IOException {
    Fate fate = Listing.holdsData(parent, name) ? Fate.QUARANTINE : Fate.PRUNE;
    add(parent, name, fate, "not part of the kubelet's layout", volume);
  }

  /** False if {@code name} is no directory. */
  private boolean eachIn(Directory parent, HostPath name, Listing.Visitor visitor)
      throws IOException {
    Listing.Visitor bounded =
        (directory, entry) -> {
          visitor.visit(directory, entry);
          Limit.PARTS.check(parts.size());
        };
    boolean isDirectory = Listing.eachIn(parent, name, bounded);
    if (!isDirectory) {
      unrecognised(parent, name, null);
    }
    return isDirectory;
  }

  private void add(
      Directory parent, HostPath name, Fate fate, String why, @Nullable Volume volume) {
    parts.add(new Part(parent.path().resolve(name), fate, why, volume, null));
  }

  /** The CSI volumes that a pod has a record of, mounted or not. */
  static List<Volume> recordedVolumes(HostPath pod) {
    try (Directory pods = Directory.at(pod.parent());
        Directory plugin = pods.descend(pod.name().resolve("volumes").resolve(CSI))) {
      return plugin.list().stream().flatMap(it -> recordIn(plugin, it.name()).stream()).toList();
    } catch (SystemCallException none) {
      return List.of();
    }
  }

  /** Whether one of a pod's CSI volumes has a directory, and no record in it. */
  static boolean hasLostARecord(HostPath pod) {
    try (Directory pods = Directory.at(pod.parent());
        Directory plugin = pods.descend(pod.name().resolve("volumes").resolve(CSI))) {
      return plugin.list().stream().anyMatch(it -> recordIn(plugin, it.name()).isEmpty());
    } catch (SystemCallException none) {
      return false;
    }
  }

  static Optional<Volume> recordIn(Directory base, HostPath volumeDirectory) {
    return metadata(base, volumeDirectory).map(VolumeRecord::volume);
  }

  static Optional<VolumeRecord> metadata(Directory base, HostPath volumeDirectory) {
    try {
      return VolumeRecord.read(base, volumeDirectory);
    } catch (SystemCallException unreadable) {
      return Optional.empty();
    }
  }

  /**
   * Whether it is a token, a Secret or a ConfigMap, which the kubelet removes without any driver.
   */
  public static boolean isProjectedVolume(HostPath path) {
    String plugin = path.parent().name().toString();
    return DISPOSABLE.contains(plugin)
        && !plugin.endsWith("~empty-dir")
        && !plugin.endsWith("~git-repo");
  }
}
