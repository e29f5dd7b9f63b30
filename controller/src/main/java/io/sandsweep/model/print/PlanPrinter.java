package io.sandsweep.model.print;

import io.sandsweep.model.Action;
import io.sandsweep.model.Mode;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.PlanReport.Item;
import io.sandsweep.model.records.PlanReport.Total;
import io.sandsweep.model.records.PlanReport.When;
import io.sandsweep.model.records.PlanVerdict;
import io.sandsweep.model.records.Query;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Prints the plan of one node or of a cluster. */
public final class PlanPrinter {
  private final PlanReport report;
  private final List<PlanReport.Node> nodes;
  private final List<Total> totals;
  private final Query query;

  private PlanPrinter(PlanReport report, Query query) {
    this.report = report;
    this.query = query;
    nodes = report.byNode();
    totals = report.totals();
  }

  /** Returns the exit code, which does not allow for nodes that gave no answer. */
  public static int show(PlanReport report, Query query, Output output) {
    var printer = new PlanPrinter(report, query);
    output.print(report, printer::print);
    return printer.finish();
  }

  private void print() {
    if (nodes.isEmpty()) {
      return;
    }
    if (!totals.isEmpty()) {
      byStep();
      byNode();
      oneByOne();
    }
    summary();
    verdict();
  }

  private void byStep() {
    var table = new Table("STEP", "PAST", "NOW", "LATER", "BYTES");
    for (String step : totals.stream().map(Total::step).distinct().toList()) {
      List<Total> own = totals.stream().filter(it -> it.step().equals(step)).toList();
      table.row(
          step,
          count(own, When.PAST),
          count(own, When.NOW),
          count(own, When.LATER),
          bytes(own.stream()));
    }
    table.print();
    Output.line("");
  }

  private void byNode() {
    var table = new Table("NODE", "MODE", "PAST", "NOW", "LATER", "DELETES", "QUARANTINES");
    List<PlanReport.Node> busy =
        nodes.stream()
            .filter(node -> !node.totals().isEmpty())
            .sorted(Comparator.comparingLong((PlanReport.Node node) -> -all(node.totals())))
            .toList();
    for (PlanReport.Node node : busy.stream().limit(query.limit()).toList()) {
      table.row(
          node.node(),
          node.mode() == null ? "" : node.mode(),
          count(node.totals(), When.PAST),
          count(node.totals(), When.NOW),
          count(node.totals(), When.LATER),
          bytes(of(Action.REMOVE_DIRECTORY, node.totals())),
          bytes(of(Action.QUARANTINE, node.totals())));
    }
    table.print();
    more(busy.size() - query.limit(), "node");
  }

  private void oneByOne() {
    var table = new Table("WHEN", "NODE", "NAME", "STEP", "BYTES", "PATH");
    for (Item item : report.steps()) {
      Long bytes = item.bytes();
      String size = bytes == null ? "?" : bytes == 0 ? "" : Output.bytes(bytes);
      table.row(when(item), item.node(), item.name(), item.step(), size, item.path());
      if (item.step().equals(Action.QUARANTINE.label())) {
        table.note(item.reason());
      }
      if (item.heldBy() != null) {
        table.note("held by " + item.heldBy());
      }
      if (item.waitsFor() != null) {
        table.note("waits while " + item.waitsFor());
      }
    }
    table.print();
    more(all(totals) - report.steps().size(), "step");
  }

  private static String when(Item item) {
    Instant due = item.due();
    if (due == null || item.when() == When.NOW) {
      return item.when().label();
    }
    return item.when() == When.PAST
        ? Durations.between(due, Instant.now()) + " ago"
        : "in " + Durations.between(Instant.now(), due);
  }

  private static void more(long count, String noun) {
    if (count > 0) {
      Output.line("and " + Text.count(count, "more " + noun) + "; raise --limit to see them");
    }
    Output.line("");
  }

  private void summary() {
    Output.line(
        "On %s, clean would have taken %s in the last %s, and would take %d now and %d later."
            .formatted(
                Text.count(nodes.size(), "node"),
                Text.count(PlanReport.count(totals, When.PAST), "step"),
                Durations.format(query.since()),
                PlanReport.count(totals, When.NOW),
                PlanReport.count(totals, When.LATER)));
    if (of(Action.REMOVE_DIRECTORY, totals).anyMatch(it -> it.when() == When.NOW)) {
      Output.line("After you turn clean on, each directory is still kept for its whole retention.");
    }
    long cleaning = nodes.stream().filter(it -> Mode.CLEAN.label().equals(it.mode())).count();
    if (cleaning > 0) {
      Output.line(
          "Already in clean mode: %s. To see the steps that were taken there, run: sandsweep history"
              .formatted(Text.count(cleaning, "node")));
    }
    // After an upgrade, the steps may have been recorded for longer than the stuck pods.
    Coverage.print(
        nodes.stream()
            .flatMap(
                it ->
                    Stream.concat(
                        Stream.ofNullable(it.recordedSince()),
                        Stream.ofNullable(it.verdict().recordedSince()))
                        .max(Comparator.naturalOrder())
                        .stream()),
        query);
  }

  private void verdict() {
    PlanVerdict verdict = report.verdict();
    if (verdict.recordedSince() == null) {
      return;
    }
    String volumes =
        verdict.protectedVolumes() == 0
            ? ""
            : ", and %s whose files were not counted"
                .formatted(Text.count(verdict.protectedVolumes(), "volume"));
    Output.line("");
    Output.line("Verdict: in clean mode, sandsweep would have");
    Output.line("  freed " + Text.count(verdict.freedPods(), "stuck pod"));
    Output.line("  protected " + Text.count(verdict.protectedFiles(), "file") + volumes);
    Output.line("  left " + Text.count(verdict.stillStuckPods(), "pod") + " stuck");
    if (!verdict.stillStuck().isEmpty()) {
      var table = new Table("STAYS STUCK BECAUSE", "PODS", "STUCK NOW", "FOR EXAMPLE");
      for (PlanVerdict.StillStuck stuck : verdict.stillStuck()) {
        table.row(
            stuck.cause(),
            Long.toString(stuck.pods()),
            Long.toString(stuck.open()),
            stuck.example() + " on " + stuck.node());
      }
      Output.line("");
      table.print();
    }
  }

  /** Says what is missing or out of date, and gives the exit code. */
  private int finish() {
    for (PlanReport.Node node : nodes) {
      if (!node.known()) {
        Output.warn(
            "the plan of "
                + node.node()
                + " may be out of date, because it cannot know: "
                + node.unknown());
      }
      if (node.unrecorded() > 0) {
        Output.warn(
            "the record of %s is full, and lacks %d steps or stuck pods. To see them, run there: sandsweep clean --dry-run"
                .formatted(node.node(), node.unrecorded()));
      }
    }
    if (!nodes.stream().allMatch(PlanReport.Node::known)) {
      return Exit.CANNOT_KNOW;
    }
    if (PlanReport.count(totals, When.NOW) > 0) {
      return Exit.SOMETHING_LEFT;
    }
    // A step that is not on record may be due.
    return nodes.stream().anyMatch(it -> it.unrecorded() > 0) ? Exit.CANNOT_KNOW : Exit.DONE;
  }

  private static Stream<Total> of(Action step, List<Total> totals) {
    return totals.stream().filter(it -> it.step().equals(step.label()));
  }

  private static long all(List<Total> totals) {
    return totals.stream().mapToLong(Total::count).sum();
  }

  private static String count(List<Total> totals, When when) {
    return Long.toString(PlanReport.count(totals, when));
  }

  private static String bytes(Stream<Total> totals) {
    List<Total> all = totals.toList();
    long bytes = all.stream().mapToLong(Total::bytes).sum();
    if (all.stream().anyMatch(it -> it.unmeasured() > 0)) {
      return "at least " + Output.bytes(bytes);
    }
    return bytes == 0 ? "" : Output.bytes(bytes);
  }
}
