package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.StackedDevices;
import io.sandsweep.linux.proc.UnlistedMounts;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Place;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.sandbox.Lead;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds the volumes that volumesInUse names, though the host no longer has them mounted. Nothing on
 * the node then says which device a volume had, so that is remembered from while it was mounted.
 */
final class UnreleasedVolumes {
  /** {@code sysfsEntry} tells this filesystem from the next one to get its device's number. */
  private record LastSeen(HostPath directory, Mount mount, long sysfsEntry) {
    boolean hasEnded() {
      return sysfsEntry != 0 && sysfsEntry != entryOf(mount);
    }
  }

  /** Of attached volumes only. Replaced whole, since an abandoned audit may still be running. */
  private volatile Map<String, LastSeen> remembered = Map.of();

  List<Symptom> symptoms(Survey survey, VolumeIndex index, List<Volume> attached)
      throws SystemCallException {
    var mounts = new HashMap<String, Mount>();
    var directories = new HashMap<String, HostPath>();
    var stagedIn = new HashSet<HostPath>();
    index.published().forEach(it -> mounts.put(NodeFacts.uniqueName(it.volume()), it.mount()));
    for (VolumeIndex.Staged staged : index.staged()) {
      stagedIn.add(staged.directory());
      if (staged.volume() != null) {
        mounts.put(NodeFacts.uniqueName(staged.volume()), staged.mount());
        directories.put(NodeFacts.uniqueName(staged.volume()), staged.directory());
      }
    }
    var next = new HashMap<String, LastSeen>();
    var symptoms = new ArrayList<Symptom>();
    for (Volume volume : attached) {
      String name = NodeFacts.uniqueName(volume);
      HostPath usual = index.directoriesOf(volume).get(0);
      Mount mount = mounts.get(name);
      LastSeen last = remembered.get(name);
      if (mount != null && (last == null || !last.mount.equals(mount))) {
        last = new LastSeen(directories.getOrDefault(name, usual), mount, entryOf(mount));
      }
      if (last != null) {
        next.put(name, last);
      }
      if (mount == null && !stagedIn.contains(usual)) {
        Symptom symptom =
            last == null ? neverSeen(volume, usual) : unmounted(volume, last, survey, index);
        symptoms.add(symptom.unlessWanted(index.podsWithRecordOf(volume)));
      }
    }
    remembered = next;
    return symptoms;
  }

  private static long entryOf(Mount mount) {
    return UnlistedMounts.sysfsEntry(mount.type(), mount.source().device());
  }

  private static Symptom neverSeen(Volume volume, HostPath directory) {
    return symptom(volume, directory, false).following(new Lead.NeverSeen(directory));
  }

  private static Symptom unmounted(Volume volume, LastSeen last, Survey survey, VolumeIndex index)
      throws SystemCallException {
    Symptom symptom = symptom(volume, last.directory, true);
    Location source = last.mount.source();
    boolean isAnothersNow =
        Stream.concat(
                survey.claims().keySet().stream(),
                index.staged().stream().map(VolumeIndex.Staged::mount))
            .anyMatch(mount -> mount.source().equals(source));
    if (isAnothersNow) {
      return symptom;
    }
    var holders = new ArrayList<>(StackedDevices.on(last.mount));
    StackedDevices.mappingOf(last.mount).ifPresent(holders::add);
    if (last.hasEnded()) {
      return symptom.heldBy(holders);
    }
    holders.addAll(0, index.otherMountsOf(source));
    return symptom.heldBy(holders).following(new Lead.Unmounted(last.directory, source));
  }

  private static Symptom symptom(Volume volume, HostPath directory, boolean deviceIsKnown) {
    return Symptom.of(new VolumeCause.NotReleased(deviceIsKnown), Place.staging(volume, directory));
  }
}
