package io.sandsweep.model.print;

import io.sandsweep.model.records.HoldersReport;
import io.sandsweep.model.records.HoldersReport.Ranked;
import io.sandsweep.model.records.HostVolume;
import io.sandsweep.model.records.Query;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Prints the holders of one node or of a cluster. */
public final class HoldersPrinter {
  private final HoldersReport report;
  private final List<HoldersReport.Node> nodes;
  private final Query query;

  private HoldersPrinter(HoldersReport report, Query query) {
    this.report = report;
    this.query = query;
    nodes = report.byNode();
  }

  /** Returns the exit code, which does not allow for nodes that gave no answer. */
  public static int show(HoldersReport report, Query query, Output output) {
    var printer = new HoldersPrinter(report, query);
    output.print(report, printer::print);
    return printer.finish();
  }

  private void print() {
    if (nodes.isEmpty()) {
      return;
    }
    if (report.holders().isEmpty() && report.unrecorded() == 0) {
      Output.line(
          "Nothing has held up a teardown in the last %s, on %s."
              .formatted(Durations.format(query.since()), Text.count(nodes.size(), "node")));
    } else if (!report.holders().isEmpty()) {
      var table = new Table("KIND", "WORKLOAD", "TEARDOWNS", "STILL HELD", "NODES", "LONGEST");
      report.holders().forEach(ranked -> row(table, ranked));
      table.print();
    }
    for (HoldersReport.Node node : nodes) {
      if (node.unrecorded() > 0) {
        Output.line(
            "The record of %s is full, and lacks %s. To see who holds them, run sandsweep scan there."
                .formatted(node.node(), Text.count(node.unrecorded(), "held teardown")));
      }
    }
    if (report.unlisted() > 0) {
      Output.line(
          "and " + Text.count(report.unlisted(), "more workload") + "; raise --limit to see them");
    }
    Coverage.print(nodes.stream().flatMap(it -> Stream.ofNullable(it.recordedSince())), query);
  }

  private static void row(Table table, Ranked ranked) {
    table.row(
        ranked.workload().kind(),
        ranked.workload().fullName(),
        Long.toString(ranked.teardowns()),
        Long.toString(ranked.open()),
        Long.toString(ranked.nodes()),
        Durations.format(Duration.ofSeconds(ranked.longestSeconds())));
    ranked.latest().stream()
        .findFirst()
        .ifPresent(
            it ->
                table.note("Latest: %s on %s, by %s".formatted(it.name(), it.node(), it.holder())));
    for (HoldersReport.Fix fix : ranked.fixes()) {
      HostVolume volume = fix.volume();
      if (volume != null) {
        table.note(
            "Through: hostPath volume \"%s\" (%s), mounted at %s"
                .formatted(volume.name(), volume.hostPath(), volume.mountPath()));
      }
      table.note("Fix: " + fix.change());
    }
  }

  /** Says what is out of date, and gives the exit code. */
  private int finish() {
    nodes.stream()
        .filter(node -> !node.known())
        .forEach(
            node ->
                Output.warn(
                    "the holders of "
                        + node.node()
                        + " may be out of date, because it cannot know: "
                        + node.unknown()));
    if (!nodes.stream().allMatch(HoldersReport.Node::known)) {
      return Exit.CANNOT_KNOW;
    }
    return report.unrecorded() > 0 || report.open() > 0 ? Exit.SOMETHING_LEFT : Exit.DONE;
  }
}
