package io.sandsweep.plugin;

import io.sandsweep.model.print.HoldersPrinter;
import io.sandsweep.model.records.HoldersReport;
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
    description = "Rank the workloads that hold up teardowns, each with the change that ends it.",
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

  private record Node(
      String node, boolean known, @Nullable String unknown, @Nullable Instant recordedSince) {}

  private record Document(
      int version,
      List<HoldersReport.Ranked> holders,
      int unlisted,
      int unrecorded,
      List<Node> nodes,
      List<Unanswered> unanswered) {}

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
      var holders =
          HoldersPrinter.of(
              replies.answered().stream().map(it -> it.document().on(it.node())).toList(), query);
      output.print(
          new Document(
              Output.VERSION,
              holders.listed(),
              holders.unlisted(),
              holders.unrecorded(),
              holders.nodes().stream()
                  .map(it -> new Node(it.node(), it.known(), it.unknown(), it.recordedSince()))
                  .toList(),
              replies.unanswered()),
          holders::print);
      return replies.finish(holders.finish());
    }
  }
}
