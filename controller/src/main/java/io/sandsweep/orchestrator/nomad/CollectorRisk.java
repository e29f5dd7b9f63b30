package io.sandsweep.orchestrator.nomad;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.model.DataCause;
import io.sandsweep.orchestrator.ForeignMounts;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Set;

/**
 * Nomad's collector unmounts five fixed names in each task's directory, once each, and then deletes
 * the allocation's directory through whatever is still mounted. Pure.
 */
final class CollectorRisk {
  private static final Set<String> UNMOUNTED = Set.of("alloc", "secrets", "private", "dev", "proc");

  private CollectorRisk() {}

  /** The mounts that the collector will empty. */
  static List<Symptom> of(Survey survey, Sandbox allocation) {
    return report(survey, allocation, new DataCause.NomadCollector());
  }

  /** The mounts that it has emptied, in an allocation that it has half deleted. */
  static List<Symptom> lossesOf(Survey survey, Sandbox allocation) {
    return report(survey, allocation, new DataCause.NomadCollected());
  }

  private static List<Symptom> report(Survey survey, Sandbox allocation, DataCause cause) {
    return AllocLayout.directoryOf(allocation).stream()
        .flatMap(
            root ->
                ForeignMounts.toReport(
                    ForeignMounts.in(survey, allocation, root).stream()
                        .filter(mount -> !mount.readOnly())
                        .filter(mount -> !isNomads(mount, root, survey.table()))
                        .toList())
                    .stream())
        .map(point -> Symptom.of(cause, point).about(allocation.id()))
        .toList();
  }

  private static boolean isNomads(Mount mount, HostPath root, MountTable table) {
    HostPath task = mount.point().parent();
    if (!task.parent().equals(root)
        || task.name().equals(AllocFiles.SHARED)
        || !UNMOUNTED.contains(mount.point().name().toString())) {
      return false;
    }
    boolean covered =
        table.childrenOf(mount).stream().anyMatch(child -> child.point().equals(mount.point()));
    // A covered layer stays mounted, but a whole tmpfs there is only an earlier one of Nomad's.
    return !covered || (mount.type().equals("tmpfs") && mount.source().path().isRoot());
  }
}
