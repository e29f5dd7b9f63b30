package io.sandsweep.plugin.clean;

import io.sandsweep.model.Guard;
import io.sandsweep.model.Report;
import io.sandsweep.model.Standing;
import io.sandsweep.model.print.DiagnosisPrinter;
import io.sandsweep.model.text.GuardText;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.console.Output;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The text of {@code clean}. It prints nothing if a document was asked for. */
record CleanPrinter(Target pod, String node, Output output) {
  void plan(Report plan, List<Guard> guards, boolean liftsGuards) {
    List<String> steps =
        plan.sandboxes().stream()
            .flatMap(it -> it.plan().stream())
            .map(step -> step.step() + " " + step.path())
            .distinct()
            .toList();
    if (!steps.isEmpty()) {
      line("On %s, sandsweep would take these steps for %s:".formatted(node, pod));
      // What is confirmed must have been shown whole.
      steps.forEach(step -> line("  " + step));
    }
    List<String> holders =
        plan.sandboxes().stream()
            .flatMap(Report.SandboxView::allHolders)
            .map(Report.HolderView::description)
            .distinct()
            .toList();
    if (!steps.isEmpty() && !holders.isEmpty()) {
      line("It keeps trying while these hold the pod's volumes:");
      some(holders, holder -> holder);
    }
    if (!guards.isEmpty()) {
      line(
          liftsGuards
              ? "--lift-guards lifts these guards:"
              : "These guards stay, unless you pass --lift-guards:");
      some(guards, GuardText::of);
    }
  }

  void evictable(List<Pod> holders) {
    for (Pod holder : holders) {
      line(
          "Pod %s is one of the holders. It is safe to restart: %s replaces it.%s"
              .formatted(
                  holder.qualifiedName(),
                  holder.owners().get(holder.owners().size() - 1),
                  holder.hasEmptyDir() ? " The files in its emptyDir volumes would be lost." : ""));
    }
  }

  void done(Report result, List<Evictions.Eviction> evictions) {
    if (!result.changes().isEmpty() || !evictions.isEmpty()) {
      line("Done:");
      some(evictions, Evictions.Eviction::describe);
      some(
          result.changes(),
          change ->
              change.step()
                  + " "
                  + change.path()
                  + (change.detail() == null ? "" : " (" + change.detail() + ")"));
    }
  }

  void blocked(List<Report.FindingView> findings, List<Report.SandboxView> left) {
    if (!output.isJson()) {
      new DiagnosisPrinter(node).print(findings, left, Map.of(), output.isWide());
    }
  }

  /**
   * For a teardown that has no step left that is due. A retention may still keep the pod's
   * directory.
   */
  void finished(Report result) {
    line("sandsweep has no more to do for %s on %s now.".formatted(pod, node));
    result.sandboxes().stream()
        .filter(it -> it.standing().equals(Standing.GONE.label()))
        .forEach(it -> line("  " + it.status()));
  }

  void line(String text) {
    if (!output.isJson()) {
      Output.line(text);
    }
  }

  private <T> void some(List<T> all, Function<T, String> text) {
    if (!output.isJson()) {
      DiagnosisPrinter.some(all, "  ", each -> Output.line("  " + text.apply(each)));
    }
  }
}
