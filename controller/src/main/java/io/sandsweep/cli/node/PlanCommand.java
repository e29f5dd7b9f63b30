package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.print.PlanPrinter;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.Query;
import io.sandsweep.model.records.QueryOptions;
import io.sandsweep.records.NodeState;
import io.sandsweep.records.PlanRecord;
import io.sandsweep.records.RecordReports;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Say what clean would have done on this node in mode observe, and would do now.",
    footer = {"", "Examples:", "  sandsweep plan", "  sandsweep plan --since 24h -n shop -o json"})
public final class PlanCommand implements Callable<Integer> {
  static final Question<Query, PlanReport> QUESTION =
      new Question<>("plan", Query.class, PlanReport.class);

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "Only the sandboxes of this namespace.")
  @Nullable String namespace;

  @Mixin QueryOptions asked;
  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException {
    Query query = asked.query(namespace);
    ThisNode node = ThisNode.openToLook(options);
    PlanReport report = node.ask(QUESTION, query).orElse(null);
    if (report == null) {
      PlanRecord saved = node.readState(PlanRecord::read).orElse(PlanRecord.EMPTY);
      report = RecordReports.plan(saved, NodeState.stopped(node.name()), 0, query, Instant.now());
    }
    var printer = PlanPrinter.of(List.of(report), query);
    output.print(report, printer::print);
    return printer.finish();
  }
}
