package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.NodeCause;
import io.sandsweep.model.NodeCounts;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds paths that are mounted over and over, outside the sandboxes that are over. Pure. */
record MountStacks(Survey survey, Set<String> over) {
  /** Two or three layers are routine. A bind that propagates onto itself doubles them each time. */
  private static final int STACK_LAYERS = 8;

  /** One for each file that is mounted on, however many paths lead there. */
  List<Symptom> find(NodeCounts counts) {
    var doomed = new HashSet<Mount>();
    over.forEach(id -> doomed.addAll(survey.mounts().getOrDefault(id, List.of())));
    var layers = new HashMap<HostPath, Integer>();
    survey.table().mounts().stream()
        .filter(mount -> !doomed.contains(mount))
        .forEach(mount -> layers.merge(mount.point(), 1, Integer::sum));
    var seen = new HashSet<Optional<Location>>();
    return layers.entrySet().stream()
        .filter(stack -> stack.getValue() >= STACK_LAYERS)
        .sorted(Map.Entry.comparingByKey())
        .filter(stack -> seen.add(survey.table().locate(stack.getKey())))
        .map(
            stack -> Symptom.of(new NodeCause.MountStack(stack.getValue(), counts), stack.getKey()))
        .toList();
  }
}
