package io.sandsweep.plugin.quarantine;

import io.sandsweep.model.LeftPath;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.QuarantinePrinter;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.model.quarantine.PurgeOptions;
import io.sandsweep.model.quarantine.PurgeResult;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Confirmation;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "purge",
    description = "Delete entries for good. It lists them, and asks first.",
    footer = {"", "Example:", "  kubectl sandsweep quarantine purge --older-than 30d"})
final class PurgeCommand implements Callable<Integer> {
  private static final Duration TIME_TO_DELETE = Duration.ofMinutes(10);

  private record OnNode(String node, List<String> purged, List<LeftPath> left) {}

  private record Document(
      int version, List<Entries.Located> plan, List<OnNode> result, List<Unanswered> unanswered) {}

  @Mixin PurgeOptions chosen;

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Ask only this node. By default, every node is asked.")
  @Nullable String node;

  @Mixin Confirmation confirmation;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    chosen.check();
    confirmation.check(output);
    try (Cluster cluster = options.connect()) {
      Entries entries = Entries.on(node, cluster, options);
      Instant now = Instant.now();
      List<Entries.Located> plan =
          chosen.names().isEmpty()
              ? entries.all().stream().filter(it -> chosen.covers(it.stored(), now)).toList()
              : chosen.names().stream().distinct().map(entries::named).toList();
      Entries.print(plan, output);

      Replies<PurgeResult> done = Replies.none();
      int exitCode = Exit.DONE;
      if (plan.isEmpty()) {
        Output.warn("there is no such entry to delete");
      } else if (confirmation.allows(
          "Delete %s for good? They may be the only copy of these files."
              .formatted(Entries.count(plan.size())))) {
        done = purge(cluster, plan);
        exitCode =
            QuarantinePrinter.exitCode(
                done.answered().stream().flatMap(it -> it.document().left().stream()).toList());
      } else {
        exitCode = confirmation.exitCodeWithoutChange();
      }
      List<Reply<PurgeResult>> results = done.answered();
      List<Unanswered> unanswered =
          Stream.concat(entries.replies().unanswered().stream(), done.unanswered().stream())
              .toList();
      output.print(
          new Document(
              Output.VERSION,
              plan,
              results.stream()
                  .map(it -> new OnNode(it.node(), it.document().purged(), it.document().left()))
                  .toList(),
              unanswered),
          () -> results.forEach(it -> QuarantinePrinter.print(it.document())));
      return UnansweredPrinter.finish(unanswered, exitCode);
    }
  }

  /** By name, so that an entry that is made after the list was shown is not deleted. */
  private static Replies<PurgeResult> purge(Cluster cluster, List<Entries.Located> plan)
      throws IOException {
    Map<String, List<String>> commands = new TreeMap<>();
    plan.forEach(
        it ->
            commands
                .computeIfAbsent(
                    it.node(), node -> new ArrayList<>(List.of("quarantine", "purge", "--")))
                .add(it.stored().entry()));
    Replies<PurgeResult> done = Replies.none();
    for (Map.Entry<String, List<String>> each : commands.entrySet()) {
      try (var shown = new Progress(() -> "deleting on " + each.getKey())) {
        done =
            done.plus(
                cluster.ask(
                    List.of(each.getKey()),
                    new Cluster.Request<>(
                        PurgeResult.class, each.getValue(), TIME_TO_DELETE, line -> {})));
      }
    }
    return done;
  }
}
