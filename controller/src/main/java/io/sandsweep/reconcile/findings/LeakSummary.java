package io.sandsweep.reconcile.findings;

import io.sandsweep.model.NodeCause;
import io.sandsweep.model.Reason;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Sums up leaked mounts when there are too many to report, or to search the holders of. Pure. */
final class LeakSummary {
  private static final int NAMED = 20;
  private static final List<Reason> LEAKS =
      List.of(
          Reason.LEAKED_RUNTIME_MOUNT, Reason.LEAKED_POD_MOUNT, Reason.LEAKED_NETWORK_NAMESPACE);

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
      if (leaks.size() > NAMED) {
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
    return Symptom.of(new NodeCause.ManyLeaks(first.cause(), leaks.size(), first.path()), common);
  }
}
