package io.sandsweep.model.print;

import io.sandsweep.model.Platform;
import io.sandsweep.model.Report;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Status;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.LogText;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A {@link Report} for people, and its exit code. */
public record ReportPrinter(Report report, boolean withPlan) {
  private static final int MOUNTS_SHOWN = 20;
  private static final int CHANGES_SHOWN = 200;

  public int print(Output output) {
    output.print(report, this::forPeople);
    if (!report.known()) {
      Output.warn(LogText.unknown(String.valueOf(report.unknown())));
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
      var table = new Table(heading(), "ID", "STATE", "REASON");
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
    var table = new Table("DONE", heading(), "PATH");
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
              + " more. To see them all, run `sandsweep history`.");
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
    // A stuck sandbox's finding follows the table, and says what is in the way and what to do.
    boolean isDiagnosed = sandbox.cause() != null;
    if (!isDiagnosed || Status.InGrace.class.getSimpleName().equals(sandbox.statusType())) {
      table.note(sandbox.status());
    }
    Set<String> told = holdersInFindings(sandbox);
    Predicate<Report.HolderView> isNews = holder -> !told.contains(holder.description());
    sandbox.holders().stream()
        .filter(isNews)
        .forEach(holder -> table.note("  held by " + holder.description()));
    sandbox.mounts().stream()
        .sorted(Comparator.comparing(mount -> mount.holders().isEmpty()))
        .limit(MOUNTS_SHOWN)
        .forEach(
            mount -> {
              table.note("mount " + mount.path() + " (" + mount.type() + ")");
              List<Report.HolderView> holders = mount.holders().stream().filter(isNews).toList();
              holders.forEach(holder -> table.note("  held by " + holder.description()));
              holders.stream()
                  .map(Report.HolderView::remedy)
                  .distinct()
                  .forEach(remedy -> table.note("  " + remedy));
            });
    if (sandbox.mounts().size() > MOUNTS_SHOWN) {
      table.note("and " + Text.count(sandbox.mounts().size() - MOUNTS_SHOWN, "more mount"));
    }
    for (Report.CgroupView cgroup : sandbox.cgroups()) {
      table.note("cgroup " + cgroup.path());
      cgroup.tasks().stream()
          .filter(isNews)
          .forEach(task -> table.note("  runs " + task.description()));
    }
    if (withPlan) {
      sandbox.plan().stream()
          .map(step -> "would " + step.step() + " " + step.path())
          .distinct()
          .forEach(table::note);
    }
  }

  /** The descriptions of the holders that the messages of its findings name. */
  private Set<String> holdersInFindings(Report.SandboxView sandbox) {
    return report.findings().stream()
        .filter(finding -> finding.isAbout(sandbox))
        .flatMap(finding -> finding.holders().stream().limit(HolderText.HOLDERS_NAMED))
        .map(Report.HolderView::description)
        .collect(Collectors.toSet());
  }

  private String heading() {
    return noun().toUpperCase(Locale.ROOT);
  }

  private String noun() {
    String orchestrator =
        report.sandboxes().stream().map(Report.SandboxView::orchestrator).findFirst().orElse("");
    return Arrays.stream(Platform.values())
        .filter(platform -> platform.name().equalsIgnoreCase(orchestrator))
        .findFirst()
        .map(Platform::noun)
        .orElse("name");
  }

  private void summary() {
    if (report.sandboxes().isEmpty()) {
      Output.line("Nothing is left to tear down on " + report.node() + ".");
      return;
    }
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
        "%s on %s: %s. %s"
            .formatted(
                Text.count(report.sandboxes().size(), noun()),
                report.node(),
                counts,
                due == 0
                    ? "sandsweep has nothing to tear down now."
                    : due + (due == 1 ? " still has" : " still have") + " to be torn down."));
  }
}
