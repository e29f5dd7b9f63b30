package io.sandsweep.orchestrator.mesos;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.Cause;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.DataCause.MesosCollector;
import io.sandsweep.orchestrator.ForeignMounts;
import io.sandsweep.sandbox.Endangered;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The mounts that the agent's collector would delete through, once their run has ended. Pure. */
record CollectorRisk(AgentState agent, Survey survey) {

  /** MESOS-8830, which was fixed on three branches. */
  static boolean unmountsFirst(Version version) {
    return !version.isBefore(1, 6, 1)
        || (!version.isBefore(1, 5, 2) && version.isBefore(1, 6, 0))
        || (!version.isBefore(1, 4, 2) && version.isBefore(1, 5, 0));
  }

  List<Mount> volumesOf(Sandbox run) {
    return RunLayout.directoryOf(run)
        .filter(directory -> cause(directory).isPresent())
        .map(directory -> ForeignMounts.in(survey, run, directory))
        .orElse(List.of());
  }

  /** Its points include the mounts above a volume, which may have to be isolated first. */
  Endangered endangered(Sandbox run) {
    List<Mount> volumes = volumesOf(run);
    if (volumes.isEmpty()) {
      return Endangered.NONE;
    }
    var paths = new HashSet<HostPath>();
    for (Mount volume : volumes) {
      HostPath path = volume.point();
      while (paths.add(path)) {
        path = path.parent();
      }
    }
    List<Mount> exposed = ExposedVolumes.outermost(volumes, survey.table());
    return new Endangered(
        survey.mountsOf(run).stream()
            .map(Mount::point)
            .filter(paths::contains)
            .collect(Collectors.toUnmodifiableSet()),
        exposed,
        exposed.stream().filter(volume -> ExposedVolumes.isEmptied(run, volume)).toList());
  }

  List<Symptom> symptoms(Sandbox endedRun) {
    Cause risk = RunLayout.directoryOf(endedRun).flatMap(this::cause).orElse(null);
    if (risk == null) {
      return List.of();
    }
    Endangered volumes = endangered(endedRun);
    List<HostPath> emptied = volumes.emptied().stream().map(Mount::point).toList();
    return ForeignMounts.toReport(volumes.exposed()).stream()
        .map(
            point ->
                Symptom.of(emptied.contains(point) ? new DataCause.MesosCollected() : risk, point))
        .map(symptom -> symptom.about(endedRun.id()))
        .toList();
  }

  private Optional<Cause> cause(HostPath directory) {
    Version version = agent.version().orElse(null);
    if (version == null) {
      return Optional.of(new MesosCollector(MesosCollector.Flaw.UNKNOWN_VERSION, ""));
    }
    if (!unmountsFirst(version)) {
      return Optional.of(new MesosCollector(MesosCollector.Flaw.OLD_VERSION, version.toString()));
    }
    // It compares the text of its own paths with the mount table, which has no symlinks.
    return directory.isWithin(agent.workDir().resolve("slaves"))
        ? Optional.empty()
        : Optional.of(
            new MesosCollector(MesosCollector.Flaw.SYMLINKED_WORK_DIR, version.toString()));
  }
}
