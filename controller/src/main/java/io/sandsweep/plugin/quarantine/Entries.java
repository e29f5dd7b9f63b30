package io.sandsweep.plugin.quarantine;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.sandsweep.model.quarantine.QuarantineEntry;
import io.sandsweep.model.quarantine.QuarantineListing;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the nodes have in quarantine, oldest first. */
record Entries(List<Located> all, Replies<QuarantineListing> replies) {
  record Located(String node, @JsonUnwrapped QuarantineEntry stored) {}

  /** Of one node, or of all. {@code -n} narrows them. */
  static Entries on(@Nullable String node, Cluster cluster, ClusterOptions options)
      throws IOException {
    Replies<QuarantineListing> replies =
        cluster.askOneOrAll(node, QuarantineListing.class, List.of("quarantine", "list"));
    String prefix = options.namespace().map(it -> it + "/").orElse("");
    return new Entries(
        replies.answered().stream()
            .flatMap(
                reply ->
                    reply.document().entries().stream().map(it -> new Located(reply.node(), it)))
            .filter(it -> it.stored.name().startsWith(prefix))
            .sorted(Comparator.comparing(it -> it.stored.time()))
            .toList(),
        replies);
  }

  /** Ends the command unless exactly one node has it. */
  Located named(String entry) {
    List<Located> found = all.stream().filter(it -> it.stored.entry().equals(entry)).toList();
    if (found.size() == 1) {
      return found.get(0);
    }
    throw new Exit.Failure(
        replies.finish(Exit.USAGE),
        found.isEmpty()
            ? "no node that answered has the entry " + entry
            : found.stream().map(Located::node).collect(joining(" and "))
                + " each have such an entry; choose one with --node");
  }

  static void print(List<Located> entries, Output output) {
    if (entries.isEmpty() || output.isJson()) {
      return;
    }
    int columns = output.isWide() ? 7 : 5;
    var table =
        new Table(
            Arrays.copyOf(
                new String[] {"NODE", "ENTRY", "POD", "VOLUME", "SIZE", "HANDLE", "FROM"},
                columns));
    for (Located each : entries) {
      QuarantineEntry entry = each.stored;
      table.row(
          Arrays.copyOf(
              new String[] {
                each.node,
                entry.entry(),
                entry.name(),
                entry.volume(),
                Output.bytes(entry.bytes()),
                entry.handle(),
                entry.origin()
              },
              columns));
    }
    table.print();
    Output.line("");
  }

  static String count(int entries) {
    return entries + (entries == 1 ? " entry" : " entries");
  }
}
