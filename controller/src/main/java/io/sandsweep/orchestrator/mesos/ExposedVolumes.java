package io.sandsweep.orchestrator.mesos;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Proc;
import io.sandsweep.linux.proc.Processes;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.DataCause;
import io.sandsweep.orchestrator.ForeignMounts;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which of a run's mounts a recursive deletion would reach, and whether one has done so. */
final class ExposedVolumes {
  /** The key of a run's evidence, before the id of a mount. */
  private static final String EMPTIED = "emptied ";

  /** A task may be able to make any number of mounts, and each takes a look. */
  private static final int MAX_EXAMINED = 8;

  private ExposedVolumes() {}

  /** Those that a path leads to and that allow writes, without any below another. Pure. */
  static List<Mount> outermost(List<Mount> parentsFirst, MountTable table) {
    var found = new LinkedHashMap<HostPath, Mount>();
    for (Mount mount : parentsFirst) {
      if (!mount.readOnly()
          && table.at(mount.point()).filter(mount::equals).isPresent()
          && !isBelowAny(mount.point(), found.keySet())) {
        found.put(mount.point(), mount);
      }
    }
    return List.copyOf(found.values());
  }

  private static boolean isBelowAny(HostPath path, Set<HostPath> others) {
    for (HostPath above = path; !above.equals(above.parent()); above = above.parent()) {
      if (others.contains(above)) {
        return true;
      }
    }
    return false;
  }

  /** Pure. It means a loss only for a run that has ended: one that starts looks the same. */
  static boolean isEmptied(Sandbox run, Mount volume) {
    return run.evidence().containsKey(EMPTIED + volume.id());
  }

  /**
   * The collector leaves nothing but the way to each mount. So a volume has been emptied if both it
   * and its run are that bare. One whose server may hang is not entered: its run decides.
   */
  static Map<String, String> evidence(HostPath run, List<Mount> mounts, MountTable table) {
    var evidence = new HashMap<String, String>();
    if (!mounts.isEmpty() && table.at(run).isEmpty() && isBare(run, mounts)) {
      outermost(mounts, table).stream()
          .limit(MAX_EXAMINED)
          .filter(volume -> volume.hasServer() || isBare(volume.point(), mounts))
          .forEach(volume -> evidence.put(EMPTIED + volume.id(), ""));
    }
    return evidence;
  }

  private static boolean isBare(HostPath path, List<Mount> mounts) {
    try (Directory directory = Directory.at(path)) {
      return !hasOutput(directory)
          && directory.list().stream()
              .map(entry -> path.resolve(entry.name()))
              .allMatch(entry -> mounts.stream().anyMatch(it -> it.point().isWithin(entry)));
    } catch (IOException unreadable) {
      return false;
    }
  }

  /** Nearly every run has this file, which saves its listing. */
  private static boolean hasOutput(Directory run) {
    try {
      run.requirePlain(HostPath.of("stdout"));
      return true;
    } catch (SystemCallException none) {
      return false;
    }
  }

  /** The covered mounts that an agent in a mount namespace of its own can still delete through. */
  static List<Symptom> behindCovers(Survey survey, Set<String> agentNames) throws IOException {
    var symptoms = new ArrayList<Symptom>();
    var flaw = new DataCause.MesosCollector(DataCause.MesosCollector.Flaw.OWN_MOUNT_NAMESPACE, "");
    for (Sandbox run : survey.sandboxes()) {
      ForeignMounts.toReport(
              survey.mountsOf(run).stream().filter(it -> isCover(it, survey.table())).toList())
          .forEach(point -> symptoms.add(Symptom.of(flaw, point).about(run.id())));
    }
    if (symptoms.isEmpty()) {
      return symptoms;
    }
    var tables = new ArrayList<MountTable>();
    for (Proc agent : Processes.privilegedElsewhere(agentNames)) {
      agent.mountTable().ifPresent(tables::add);
    }
    symptoms.removeIf(
        it ->
            tables.stream()
                .flatMap(table -> table.at(it.path()).stream())
                .allMatch(Mount::readOnly));
    return symptoms;
  }

  private static boolean isCover(Mount mount, MountTable table) {
    return mount.readOnly()
        && mount.type().equals("tmpfs")
        && table.parentOf(mount).filter(below -> below.point().equals(mount.point())).isPresent();
  }
}
