package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.cgroup.DyingCgroups;
import io.sandsweep.model.NodeCause;
import io.sandsweep.model.NodeCounts;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Says when the kernel is running out of mounts or of cgroups. Pure. */
final class KernelTables {
  private static final int TABLE_PERCENT = 75;

  private KernelTables() {}

  static List<Symptom> symptoms(
      NodeCounts counts, Optional<HostPath> cgroupRoot, DyingCgroups cgroups) {
    var symptoms = new ArrayList<Symptom>();
    if (counts.mountLimit() > 0
        && 100L * counts.mounts() >= (long) TABLE_PERCENT * counts.mountLimit()) {
      symptoms.add(Symptom.of(new NodeCause.MountTableFull(counts), HostPath.ROOT));
    }
    if (cgroups.areTooMany()) {
      symptoms.add(
          Symptom.of(
              new NodeCause.ManyDyingCgroups(cgroups.dying(), cgroups.visible()),
              cgroupRoot.orElseThrow()));
    }
    return symptoms;
  }
}
