package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.cgroup.DyingCgroups;
import io.sandsweep.model.Reason;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.status.NodeCounts;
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
      symptoms.add(full(counts));
    }
    if (cgroups.areTooMany()) {
      symptoms.add(dying(cgroupRoot.orElseThrow(), cgroups));
    }
    return symptoms;
  }

  private static Symptom full(NodeCounts counts) {
    return Symptom.of(
        Reason.MOUNT_TABLE_FULL,
        HostPath.ROOT,
        "The host's mount table is nearly full. At the limit, every new mount fails with ENOSPC.",
        "Now " + tableSize(counts) + ". Find what leaks mounts, or raise fs.mount-max.");
  }

  static String tableSize(NodeCounts counts) {
    return "the host has %d mounts".formatted(counts.mounts())
        + (counts.mountLimit() > 0
            ? " of the %d that fs.mount-max allows".formatted(counts.mountLimit())
            : "");
  }

  private static Symptom dying(HostPath root, DyingCgroups cgroups) {
    return Symptom.of(
        Reason.DYING_CGROUPS,
        root,
        "Removed cgroups that the kernel still keeps far outnumber the visible ones.",
        "There are %d, beside %d visible. They cost kernel memory, and go when the pages charged to them are reclaimed."
            .formatted(cgroups.dying(), cgroups.visible()));
  }
}
