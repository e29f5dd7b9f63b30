package io.sandsweep.reconcile.plan;

import io.sandsweep.sandbox.Obstacles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The steps that clear a sandbox's {@link Obstacles}, if it is not in use. Pure. */
record Clearing(Sandbox sandbox, Verdict.Over over, Inspection.Made seen) {
  List<Step> steps() {
    return Stream.concat(unmounts().stream(), fileSteps().stream()).toList();
  }

  /** Of the foreign mounts and their copies, each after the isolation that it needs. */
  private List<Step> unmounts() {
    Set<Integer> foreign = over.obstacles().foreignMounts();
    if (foreign.isEmpty()) {
      return List.of();
    }
    // Only a foreign mount can lie below another mount, so every isolation is for one of them.
    return seen.unmounts().steps().stream()
        .filter(step -> !over.keeps(step.path()))
        .filter(
            step ->
                step instanceof Step.Isolate
                    || (step instanceof Step.Unmount unmount
                        && foreign.contains(unmount.mount().id())))
        .toList();
  }

  /** Files move first: the orchestrator would only lose a restored record again beside them. */
  List<Step> fileSteps() {
    var steps = new ArrayList<Step>();
    for (Part part : over.obstacles().files()) {
      sandbox
          .rootOf(part.path())
          .ifPresent(root -> steps.add(new Step.MoveToQuarantine(root, part)));
    }
    for (Obstacles.LostRecord record : over.obstacles().records()) {
      sandbox
          .rootOf(record.path())
          .ifPresent(root -> steps.add(new Step.RestoreRecord(root, record)));
    }
    return steps;
  }
}
