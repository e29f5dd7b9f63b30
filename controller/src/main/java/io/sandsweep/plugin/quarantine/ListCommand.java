package io.sandsweep.plugin.quarantine;

import io.sandsweep.model.Unanswered;
import io.sandsweep.model.quarantine.QuarantineListing;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "list",
    description = "List every node's entries, oldest first.",
    footer = {"", "Example:", "  kubectl sandsweep quarantine list -n shop"})
final class ListCommand implements Callable<Integer> {
  private record Document(
      int version, List<Entries.Located> entries, List<Unanswered> unanswered) {}

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Ask only this node. By default, every node is asked.")
  @Nullable String node;

  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    try (Cluster cluster = options.connect()) {
      Entries entries = Entries.on(node, cluster, options);
      Replies<QuarantineListing> replies = entries.replies();
      Entries.print(entries.all(), output);
      output.print(
          new Document(Output.VERSION, entries.all(), replies.unanswered()),
          () ->
              Output.line(
                  "%s, from %s of %s."
                      .formatted(
                          Entries.count(entries.all().size()),
                          replies.answered().size(),
                          Text.count(replies.nodes(), "node"))));
      return replies.finish(Exit.DONE);
    }
  }
}
