package io.sandsweep.plugin;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.HistoryPrinter;
import io.sandsweep.model.records.HistoryReport;
import io.sandsweep.model.records.Hold;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Show the steps that sandsweep has begun on the nodes, each with its reason, oldest first.",
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep history --since 2h",
      "  kubectl sandsweep history -n shop db-0"
    })
final class HistoryCommand implements Callable<Integer> {
  private record Located(String node, @JsonUnwrapped JournalEntry entry) {}

  private record Document(
      int version,
      List<Located> entries,
      List<Hold> holds,
      long older,
      List<Unanswered> unanswered) {}

  @Parameters(
      paramLabel = "POD",
      arity = "0..1",
      description = "Show only the steps for pods of this name.")
  @Nullable String pod;

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Ask only this node. By default, every node is asked.")
  @Nullable String node;

  @Option(
      names = "--since",
      paramLabel = "DURATION",
      description = "Leave out the steps that are older than this.")
  @Nullable Duration since;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "Show only the newest N steps. Default: 100.")
  int limit = 100;

  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    if (limit < 1) {
      throw new Exit.Failure(Exit.USAGE, "--limit must be at least 1");
    }
    Replies<HistoryReport> replies;
    try (Cluster cluster = options.connect()) {
      replies = cluster.askOneOrAll(node, HistoryReport.class, command(cluster));
    }
    var all = new ArrayList<Located>();
    replies
        .answered()
        .forEach(
            reply ->
                reply
                    .document()
                    .entries()
                    .forEach(entry -> all.add(new Located(reply.node(), entry))));
    all.sort(Comparator.comparing(it -> it.entry.time()));
    List<Located> newest = all.subList(Math.max(0, all.size() - limit), all.size());
    Set<String> ids = newest.stream().map(it -> it.entry.id()).collect(Collectors.toSet());
    List<HistoryReport> reports = replies.answered().stream().map(Reply::document).toList();
    List<Hold> holds =
        reports.stream()
            .flatMap(it -> it.holds().stream())
            .filter(it -> ids.contains(it.id()))
            .toList();
    long older =
        reports.stream().mapToLong(HistoryReport::older).sum() + all.size() - newest.size();

    output.print(
        new Document(Output.VERSION, newest, holds, older, replies.unanswered()),
        () -> {
          if (!reports.isEmpty()) {
            HistoryPrinter.print(
                () -> newest.stream().map(it -> new HistoryPrinter.Row(it.node, it.entry)), holds);
          }
        });
    if (older > 0) {
      Output.warn(
          "not shown: " + Text.count(older, "older step") + "; raise --limit, or name a pod");
    }
    return replies.finish(Exit.DONE);
  }

  private List<String> command(Cluster cluster) {
    var words = new ArrayList<>(List.of("history", "--limit=" + limit));
    if (since != null) {
      words.add("--since=" + since.toMillis() + "ms");
    }
    if (pod == null) {
      options.namespace().ifPresent(namespace -> words.add("--namespace=" + namespace));
    } else {
      words.addAll(List.of("--", Target.pod(pod, cluster.namespace()).qualified()));
    }
    return words;
  }
}
