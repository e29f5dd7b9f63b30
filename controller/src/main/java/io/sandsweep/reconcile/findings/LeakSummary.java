package io.sandsweep.reconcile.findings;

import io.sandsweep.model.NodeCause;
import io.sandsweep.model.Reason;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Sums up leaks when there are too many to report, or to search the holders of. Pure. */
final class LeakSummary {
  private static final int MOUNTS_NAMED = 20;

  /** One command ends them all, so there is little to gain from a finding for each. */
  private static final int PROCESSES_NAMED = 1;

  /** Their pids must fit into an event. */
  private static final int HOLDERS_KEPT = 60;

  private static final List<Reason> LEAKS =
      List.of(
          Reason.LEAKED_RUNTIME_MOUNT,
          Reason.LEAKED_POD_MOUNT,
          Reason.LEAKED_NETWORK_NAMESPACE,
          Reason.LEAKED_PROCESS);

  private LeakSummary() {}

  /** Those about an {@code ending} sandbox stay, since they may be why it does not end. */
  static List<Symptom> of(List<Symptom> symptoms, Set<String> ending) {
    var result = new ArrayList<>(symptoms);
    for (Reason reason : LEAKS) {
      Predicate<Symptom> isSummed =
          it ->
              it.cause().reason() == reason
                  && (it.sandbox() == null || !ending.contains(it.sandbox()));
      List<Symptom> leaks = symptoms.stream().filter(isSummed).toList();
      if (leaks.size() > (reason == Reason.LEAKED_PROCESS ? PROCESSES_NAMED : MOUNTS_NAMED)) {
        result.removeIf(isSummed);
        result.add(sum(leaks));
      }
    }
    return result;
  }

  private static Symptom sum(List<Symptom> leaks) {
    Symptom first = leaks.get(0);
    HostPath common = first.path().parent();
    for (Symptom leak : leaks) {
      while (!leak.path().isWithin(common)) {
        common = common.parent();
      }
    }
    return Symptom.of(new NodeCause.ManyLeaks(first.cause(), leaks.size(), first.path()), common)
        .heldBy(leaks.stream().flatMap(it -> it.holders().stream()).limit(HOLDERS_KEPT).toList());
  }
}
