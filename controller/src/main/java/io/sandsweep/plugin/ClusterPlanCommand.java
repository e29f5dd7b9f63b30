package io.sandsweep.plugin;

import io.sandsweep.model.print.PlanPrinter;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.Query;
import io.sandsweep.model.records.QueryOptions;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description =
        "Show what clean mode would have done: pods freed, files protected, and pods still stuck.",
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep plan",
      "  kubectl sandsweep plan --since 24h -n shop --limit 100"
    })
public final class ClusterPlanCommand implements Callable<Integer> {

  @Mixin QueryOptions asked;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    Query query = asked.query(options.namespace().orElse(null));
    try (Cluster cluster = options.connect()) {
      Replies<PlanReport> replies =
          cluster.askAll(PlanReport.class, QueryOptions.words("plan", query));
      var plan = PlanReport.ofCluster(replies.byNode(), replies.unanswered(), query);
      return replies.finish(PlanPrinter.show(plan, query, output));
    }
  }
}
