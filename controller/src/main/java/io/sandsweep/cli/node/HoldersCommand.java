package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.print.HoldersPrinter;
import io.sandsweep.model.records.HoldersReport;
import io.sandsweep.model.records.Query;
import io.sandsweep.model.records.QueryOptions;
import io.sandsweep.records.HoldRecord;
import io.sandsweep.records.NodeState;
import io.sandsweep.records.RecordReports;
import io.sandsweep.records.Records;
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
    description =
        "Show which workloads have kept pods' volumes busy on this node, and how to fix each.",
    footer = {"", "Examples:", "  sandsweep holders", "  sandsweep holders --since 24h -o json"})
public final class HoldersCommand implements Callable<Integer> {
  static final Question<Query, HoldersReport> QUESTION =
      new Question<>("holders", Query.class, HoldersReport.class);

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "Show only what has held the pods of this namespace.")
  @Nullable String namespace;

  @Mixin QueryOptions asked;
  @Mixin Output output;
  @Mixin NodeOptions options;

  @Override
  public Integer call() throws IOException {
    Query query = asked.query(namespace);
    ThisNode node = ThisNode.openToLook(options);
    HoldersReport report = node.ask(QUESTION, query).orElse(null);
    if (report == null) {
      HoldRecord saved = node.readState(Records::read).orElse(Records.EMPTY).holds();
      report =
          RecordReports.holders(
              saved, List.of(), NodeState.stopped(node.name()), query, Instant.now());
    }
    return HoldersPrinter.show(report, query, output);
  }
}
