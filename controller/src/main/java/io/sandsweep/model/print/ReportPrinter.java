package io.sandsweep.model.print;

import io.sandsweep.model.Report;
import io.sandsweep.model.Standing;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A {@link Report} for people, and its exit code. */
public record ReportPrinter(Report report, boolean withPlan) {
  private static final int MOUNTS_SHOWN = 20;
  private static final int CHANGES_SHOWN = 200;

  public int print(Output output) {
    output.print(report, this::forPeople);
    if (!report.known()) {
      Output.warn("cannot know, so nothing is done: " + report.unknown());
      return Exit.CANNOT_KNOW;
    }
    return report.anythingDue() ? Exit.SOMETHING_LEFT : Exit.DONE;
  }

  private void forPeople() {
    changes();
    if (!report.known()) {
      return;
    }
    List<Report.SandboxView> notable =
        report.sandboxes().stream()
            .filter(each -> each.due() || !each.standing().equals(Standing.WANTED.label()))
            .toList();
    if (!notable.isEmpty()) {
      var table = new Table("SANDBOX", "ID", "STANDING", "REASON");
      notable.forEach(each -> describe(each, table));
      table.print();
      Output.line("");
    }
    for (Report.FindingView finding : report.findings()) {
      String about = finding.sandbox() == null ? "" : " (" + finding.sandbox() + ")";
      Output.line(finding.kind() + about + ": " + finding.message());
    }
    summary();
  }

  private void changes() {
    if (report.changes().isEmpty()) {
      return;
    }
    var table = new Table("DONE", "SANDBOX", "PATH");
    report.changes().stream()
        .limit(CHANGES_SHOWN)
        .forEach(
            change ->
                table.row(
                    change.step(),
                    change.name(),
                    change.path() + (change.detail() == null ? "" : " (" + change.detail() + ")")));
    if (report.changes().size() > CHANGES_SHOWN) {
      table.note(
          "and "
              + (report.changes().size() - CHANGES_SHOWN)
              + " more; sandsweep history lists them");
    }
    table.print();
    Output.line("");
  }

  private void describe(Report.SandboxView sandbox, Table table) {
    table.row(
        sandbox.name().equals(sandbox.id()) ? "" : sandbox.name(),
        sandbox.id(),
        sandbox.standing(),
        sandbox.reason());
    table.note(sandbox.status());
    sandbox.holders().forEach(holder -> table.note("  by " + holder.description()));
    sandbox.mounts().stream()
        .sorted(Comparator.comparing(mount -> mount.holders().isEmpty()))
        .limit(MOUNTS_SHOWN)
        .forEach(
            mount -> {
              table.note("mount " + mount.path() + " (" + mount.type() + ")");
              mount.holders().forEach(holder -> table.note("  held by " + holder.description()));
              mount.holders().stream()
                  .map(Report.HolderView::remedy)
                  .distinct()
                  .forEach(remedy -> table.note("  " + remedy));
            });
    if (sandbox.mounts().size() > MOUNTS_SHOWN) {
      table.note("and " + Text.count(sandbox.mounts().size() - MOUNTS_SHOWN, "more mount"));
    }
    for (Report.CgroupView cgroup : sandbox.cgroups()) {
      table.note("cgroup " + cgroup.path());
      cgroup.tasks().forEach(task -> table.note("  runs " + task.description()));
    }
    if (withPlan) {
      sandbox.plan().stream()
          .map(step -> "would " + step.step() + " " + step.path())
          .distinct()
          .forEach(table::note);
    }
  }

  private void summary() {
    Map<String, Long> standings =
        report.sandboxes().stream()
            .collect(Collectors.groupingBy(Report.SandboxView::standing, Collectors.counting()));
    String counts =
        Arrays.stream(Standing.values())
            .map(Standing::label)
            .filter(standings::containsKey)
            .map(standing -> standings.get(standing) + " " + standing)
            .collect(Collectors.joining(", "));
    long due = report.sandboxes().stream().filter(Report.SandboxView::due).count();
    Output.line(
        report.node()
            + ": "
            + (counts.isEmpty() ? "no sandboxes" : counts)
            + "; "
            + (due == 0 ? "nothing is due" : Text.count(due, "sandbox") + " to tear down")
            + ".");
  }
}
