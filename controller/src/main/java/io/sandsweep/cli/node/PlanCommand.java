package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.print.PlanPrinter;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.Query;
import io.sandsweep.model.records.QueryOptions;
import io.sandsweep.records.NodeState;
import io.sandsweep.records.RecordReports;
import io.sandsweep.records.Records;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description =
        "Show what clean mode would have done on this node: pods freed, files protected, and pods still stuck.",
    footer = {"", "Examples:", "  sandsweep plan", "  sandsweep plan --since 24h -n shop -o json"})
public final class PlanCommand implements Callable<Integer> {
  static final Question<Query, PlanReport> QUESTION =
      new Question<>("plan", Query.class, PlanReport.class);

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "Show only the pods of this namespace.")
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
      Records saved = node.readState(Records::read).orElse(Records.EMPTY);
      report =
          RecordReports.plan(
              saved.plan(), saved.stuck(), NodeState.stopped(node.name()), 0, query, Instant.now());
    }
    return PlanPrinter.show(report, query, output);
  }
}
