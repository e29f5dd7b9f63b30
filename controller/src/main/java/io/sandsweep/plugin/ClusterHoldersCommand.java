package io.sandsweep.plugin;

import io.sandsweep.model.print.HoldersPrinter;
import io.sandsweep.model.records.HoldersReport;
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
    description = "Show which workloads keep other pods' volumes busy, and how to fix each.",
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep holders",
      "  kubectl sandsweep holders --since 24h -n shop"
    })
public final class ClusterHoldersCommand implements Callable<Integer> {
  /**
   * A workload that is last on every node can be first in the cluster, so each is asked for more.
   */
  private static final int ASKED_OF_EACH = 100;

  @Mixin QueryOptions asked;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    Query query = asked.query(options.namespace().orElse(null));
    var ofEach =
        new Query(query.since(), query.namespace(), Math.max(query.limit(), ASKED_OF_EACH));
    try (Cluster cluster = options.connect()) {
      Replies<HoldersReport> replies =
          cluster.askAll(HoldersReport.class, QueryOptions.words("holders", ofEach));
      var holders = HoldersReport.ofCluster(replies.byNode(), replies.unanswered(), query);
      return replies.finish(HoldersPrinter.show(holders, query, output));
    }
  }
}
