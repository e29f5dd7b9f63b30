package io.sandsweep.plugin.quarantine;

import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.QuarantinePrinter;
import io.sandsweep.model.quarantine.RestoreResult;
import io.sandsweep.plugin.remote.Changes;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Confirmation;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description = {
      "Copy an entry's files into a directory on its node, such as the mount of their volume.",
      "It asks first, overwrites nothing, and keeps the entry."
    },
    footer = {
      "",
      "Example:",
      "  kubectl sandsweep quarantine restore 20260301-101500-6f1c2a9e --to /mnt/data"
    })
final class RestoreCommand implements Callable<Integer> {
  private static final Duration TIME_TO_COPY = Duration.ofHours(1);

  /** {@code result} is absent unless the plan was carried out. */
  private record Document(
      int version,
      Entries.Located plan,
      @Nullable RestoreResult result,
      List<Unanswered> unanswered) {}

  @Parameters(paramLabel = "ENTRY", description = "The entry, as quarantine list names it.")
  String entry = "";

  @Option(
      names = "--to",
      paramLabel = "DIR",
      required = true,
      description = "The directory on the node. It is created if it does not exist.")
  String to = "";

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
    confirmation.check(output);
    if (!to.startsWith("/")) {
      throw new Exit.Failure(
          Exit.USAGE,
          "--to is a directory on the node, so it must start with /. For a copy on this machine, use quarantine export");
    }
    try (Cluster cluster = options.connect()) {
      Entries entries = Entries.on(node, cluster, options);
      Entries.Located found = entries.named(entry);
      Entries.print(List.of(found), output);
      RestoreResult result =
          confirmation.allows("Copy its files to " + to + " on " + found.node() + "?")
              ? restore(cluster, found.node())
              : null;
      output.print(
          new Document(Output.VERSION, found, result, entries.replies().unanswered()),
          () -> Optional.ofNullable(result).ifPresent(it -> QuarantinePrinter.print(it, to)));
      return entries
          .replies()
          .finish(
              result == null
                  ? confirmation.exitCodeWithoutChange()
                  : QuarantinePrinter.exitCode(result.left()));
    }
  }

  private RestoreResult restore(Cluster cluster, String where) throws IOException {
    List<String> command = List.of("quarantine", "restore", "--to=" + to, "--", entry);
    try (var shown = new Progress(() -> "copying to " + to)) {
      return Changes.make(
              cluster,
              where,
              new Cluster.Request<>(RestoreResult.class, command, TIME_TO_COPY, line -> {}))
          .document();
    }
  }
}
