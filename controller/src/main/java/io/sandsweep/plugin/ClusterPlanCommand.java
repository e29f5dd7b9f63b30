package io.sandsweep.plugin;

import io.sandsweep.model.print.PlanPrinter;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.Query;
import io.sandsweep.model.records.QueryOptions;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description = "Say what clean would have done on the nodes that observe, and would do now.",
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep plan",
      "  kubectl sandsweep plan --since 24h -n shop --limit 100"
    })
public final class ClusterPlanCommand implements Callable<Integer> {

  private record Node(
      String node,
      boolean known,
      @Nullable String unknown,
      @Nullable String mode,
      @Nullable Instant recordedSince,
      List<PlanReport.Total> totals,
      int unrecorded) {
    static Node of(PlanReport it) {
      return new Node(
          it.node(),
          it.known(),
          it.unknown(),
          it.mode(),
          it.recordedSince(),
          it.totals(),
          it.unrecorded());
    }
  }

  private record Document(
      int version,
      List<PlanReport.Total> totals,
      List<Node> nodes,
      List<PlanReport.Item> steps,
      List<Unanswered> unanswered) {}

  @Mixin QueryOptions asked;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    Query query = asked.query(options.namespace().orElse(null));
    try (Cluster cluster = options.connect()) {
      Replies<PlanReport> replies =
          cluster.askAll(PlanReport.class, QueryOptions.words("plan", query));
      var plan =
          PlanPrinter.of(
              replies.answered().stream().map(it -> it.document().on(it.node())).toList(), query);
      output.print(
          new Document(
              Output.VERSION,
              plan.totals(),
              plan.nodes().stream().map(Node::of).toList(),
              plan.steps(),
              replies.unanswered()),
          plan::print);
      return replies.finish(plan.finish());
    }
  }
}
