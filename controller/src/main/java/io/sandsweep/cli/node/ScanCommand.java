package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.print.ReportPrinter;
import io.sandsweep.reconcile.Scan;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.report.Logging;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.store.NewerFormatException;
import io.sandsweep.store.Notes;
import io.sandsweep.store.Remembered;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description =
        "Show what ended pods have left on this node, why it is still there, and what to do. Changes nothing.",
    footer = {
      "",
      "Examples:",
      "  sandsweep scan",
      "  sandsweep scan -o json | jq '.sandboxes[] | select(.due)'"
    })
public final class ScanCommand implements Callable<Integer> {
  @Option(
      names = "--from-controller",
      description =
          "Ask the running agent, which is faster. The node is examined only if the agent has no full answer.")
  boolean fromController;

  @Option(
      names = "--sandbox",
      paramLabel = "ID",
      description = "Show only the pod with this namespace/name or id. May be repeated.")
  List<String> sandboxes = new ArrayList<>();

  @Option(
      names = "--volume",
      paramLabel = "NAME",
      description = "Show only what concerns the volume with this name or handle. May be repeated.")
  List<String> volumes = new ArrayList<>();

  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException {
    var filter = new ReportFilter(sandboxes, volumes);
    Report report =
        fromController
            ? CurrentReport.of(options, filter)
            : CurrentReport.scanned(options, filter, Output::warn);
    return new ReportPrinter(report, false).print(output);
  }

  static Report scan(NodeOptions options, Settings settings, Selection selection)
      throws IOException {
    return scan(options, settings, selection, Output::warn);
  }

  static Report scan(
      NodeOptions options, Settings settings, Selection selection, Consumer<String> warn)
      throws IOException {
    Logging.start(options.logFormat, false);
    try {
      ThisNode node = ThisNode.openToLook(options);
      Layout layout = node.wholeLayout();
      List<Remembered> remembered = remembered(node);
      Orchestrator orchestrator = node.connect(layout);
      Notes notes = node.notes();
      Settings terms = node.withControllersRetention(settings);
      try {
        Report report = Scan.run(orchestrator, node.host(), remembered, notes, terms, selection);
        node.warnIfNoCgroups(warn);
        if (remembered.contains(Remembered.LOST)) {
          warn.accept(Remembered.LOST_WARNING);
        }
        return report;
      } catch (IOException failure) {
        // The options were in order, so this is not the caller's mistake.
        throw new Exit.Failure(
            Exit.CANNOT_KNOW, "cannot examine the node: " + failure.getMessage());
      }
    } finally {
      Logging.flush();
    }
  }

  private static List<Remembered> remembered(ThisNode node) throws IOException {
    try {
      return node.readState(Remembered::read).orElse(List.of());
    } catch (NewerFormatException newer) {
      Output.warn(
          "the agent's saved state cannot be read, so every timer is shown as if it started now: "
              + newer.getMessage());
      return List.of();
    }
  }
}
