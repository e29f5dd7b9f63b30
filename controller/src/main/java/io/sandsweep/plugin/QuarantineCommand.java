package io.sandsweep.plugin;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.sandsweep.model.QuarantineEntry;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "List or fetch the files that sandsweep moved out of pods instead of deleting them.",
    subcommands = {QuarantineCommand.ListEntries.class, QuarantineCommand.Export.class},
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep quarantine list",
      "  kubectl sandsweep quarantine export 20260301-101500-6f1c2a9e"
    })
public final class QuarantineCommand {
  private static final List<String> LIST = List.of("quarantine", "list");

  private record NodeListing(List<QuarantineEntry> entries) {}

  private record Located(String node, @JsonUnwrapped QuarantineEntry stored) {}

  private static List<Located> entries(Replies<NodeListing> replies) {
    return replies.answered().stream()
        .flatMap(
            reply -> reply.document().entries.stream().map(it -> new Located(reply.node(), it)))
        .sorted(Comparator.comparing(it -> it.stored.time()))
        .toList();
  }

  private static Replies<NodeListing> ask(Cluster cluster, @Nullable String node)
      throws IOException {
    if (node == null) {
      return cluster.askAll(NodeListing.class, LIST);
    }
    cluster.requireNode(Target.requireName(node));
    return cluster.ask(List.of(node), NodeListing.class, LIST);
  }

  @Command(
      name = "list",
      description = "List every node's entries, oldest first.",
      footer = {"", "Example:", "  kubectl sandsweep quarantine list -n shop"})
  static final class ListEntries implements Callable<Integer> {
    private record Combined(int version, List<Located> entries, List<Unanswered> unanswered) {}

    @Option(names = "--node", paramLabel = "NAME", description = "Only this node's.")
    @Nullable String node;

    @Mixin Output output;
    @Mixin ClusterOptions options;

    @Override
    public Integer call() throws IOException {
      try (Cluster cluster = options.connect()) {
        Replies<NodeListing> replies = ask(cluster, node);
        String prefix = options.namespace().map(it -> it + "/").orElse("");
        List<Located> all =
            entries(replies).stream().filter(it -> it.stored.name().startsWith(prefix)).toList();
        output.print(
            new Combined(Output.VERSION, all, replies.unanswered()), () -> forPeople(all, replies));
        return replies.finish(Exit.DONE);
      }
    }

    private static void forPeople(List<Located> all, Replies<NodeListing> replies) {
      if (!all.isEmpty()) {
        var table = new Table("NODE", "ENTRY", "POD", "VOLUME", "SIZE");
        for (Located each : all) {
          QuarantineEntry entry = each.stored;
          table.row(
              each.node, entry.entry(), entry.name(), entry.volume(), Output.bytes(entry.bytes()));
        }
        table.print();
        Output.line("");
      }
      Output.line(
          "%s %s, from %s of %s."
              .formatted(
                  all.size(),
                  all.size() == 1 ? "entry" : "entries",
                  replies.answered().size(),
                  Text.count(replies.nodes(), "node")));
    }
  }

  @Command(
      name = "export",
      description = {
        "Save an entry as a tar, check it against the node's checksum, and list each file's.",
        "It overwrites nothing, and the entry stays on the node."
      },
      footer = {
        "",
        "Example:",
        "  kubectl sandsweep quarantine export 20260301-101500-6f1c2a9e --to db-0.tar",
        "  mkdir files && cd files && tar -xf ../db-0.tar && sha256sum -c ../db-0.tar.sha256sums"
      })
  static final class Export implements Callable<Integer> {
    private record Exported(
        int version,
        String node,
        String entry,
        @JsonUnwrapped Download.Saved saved,
        List<Unanswered> unanswered) {}

    @Parameters(paramLabel = "ENTRY", description = "As quarantine list names it.")
    String entry = "";

    @Option(names = "--node", paramLabel = "NAME", description = "Default: the one that has it.")
    @Nullable String node;

    @Option(names = "--to", paramLabel = "FILE", description = "Default: ENTRY.tar.")
    @Nullable String to;

    @Mixin Output output;
    @Mixin ClusterOptions options;

    @Override
    public Integer call() throws IOException {
      var download = Download.to(Path.of(to == null ? entry + ".tar" : to));
      try (Cluster cluster = options.connect()) {
        Replies<NodeListing> replies = ask(cluster, node);
        String where = nodeThatHasIt(replies);
        Download.Saved saved = download.fetch(cluster, where, entry);
        output.print(
            new Exported(Output.VERSION, where, entry, saved, replies.unanswered()),
            () -> forPeople(saved, where));
        return replies.finish(saved.skipped().isEmpty() ? Exit.DONE : Exit.SOMETHING_LEFT);
      }
    }

    private String nodeThatHasIt(Replies<NodeListing> replies) {
      List<String> nodes =
          entries(replies).stream()
              .filter(it -> it.stored.entry().equals(entry))
              .map(Located::node)
              .distinct()
              .toList();
      if (nodes.size() == 1) {
        return nodes.get(0);
      }
      throw new Exit.Failure(
          replies.finish(Exit.USAGE),
          nodes.isEmpty()
              ? "no node that answered has the entry " + entry
              : String.join(" and ", nodes) + " each have such an entry; choose with --node");
    }

    private static void forPeople(Download.Saved saved, String where) {
      saved.skipped().forEach(Output::line);
      Output.line(
          "Saved %s from %s to %s (%s)."
              .formatted(
                  Text.count(saved.files(), "file"),
                  where,
                  saved.archive(),
                  Output.bytes(saved.bytes())));
      Output.line("Its SHA-256 is the same as on the node: " + saved.sha256());
      Output.line("Each file's is in " + saved.checksums() + ", for sha256sum -c.");
    }
  }
}
