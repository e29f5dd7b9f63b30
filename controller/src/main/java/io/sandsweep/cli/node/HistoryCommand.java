package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.print.HistoryPrinter;
import io.sandsweep.model.records.HistoryReport;
import io.sandsweep.model.records.Hold;
import io.sandsweep.records.Records;
import io.sandsweep.store.Journal;
import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Print the journal: every step that was begun on this node, with its reason, oldest first.",
    footer = {
      "",
      "Examples:",
      "  sandsweep history --since 2h",
      "  sandsweep history shop/db-0 -o json"
    })
public final class HistoryCommand implements Callable<Integer> {

  @Parameters(
      paramLabel = "ID",
      arity = "0..1",
      description = "Only this sandbox, by id or by name.")
  @Nullable String sandbox;

  @Option(
      names = "--namespace",
      paramLabel = "NAME",
      description = "Only the pods of this namespace.")
  @Nullable String namespace;

  @Option(
      names = "--since",
      paramLabel = "DURATION",
      description = "Only entries as recent as this.")
  @Nullable Duration since;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "Only the newest N entries. Default: 20000.")
  int limit = 20_000;

  @Mixin Output output;
  @Mixin NodeOptions options;

  /** As JSON, which takes no more memory than the journal has bytes. Objects would not fit. */
  private final Deque<byte[]> packed = new ArrayDeque<>();

  private int damagedLines;
  private List<Hold> holds = List.of();
  private long older;

  @Override
  public Integer call() throws IOException {
    if (limit < 1) {
      throw new Exit.Failure(Exit.USAGE, "--limit must be at least 1");
    }
    Instant from = since == null ? Instant.MIN : Instant.now().minus(since);
    ThisNode.open(options)
        .readState(
            state -> {
              damagedLines = Journal.read(state, entry -> keep(entry, from));
              holds = holdsOfTheEntries(state);
              return packed;
            });
    output.print(
        new HistoryReport(Output.VERSION, () -> entries().iterator(), holds, older),
        () ->
            HistoryPrinter.print(
                () -> entries().map(it -> new HistoryPrinter.Row(null, it)), holds));
    if (damagedLines > 0) {
      Output.warn("not shown: " + Text.count(damagedLines, "damaged line") + " of the journal");
    }
    if (older > 0) {
      Output.warn(older + " older entries are not shown; raise --limit, or name a sandbox");
    }
    return Exit.DONE;
  }

  private void keep(JournalEntry entry, Instant from) {
    if (!entry.time().isBefore(from)
        && (namespace == null || entry.name().startsWith(namespace + "/"))
        && (sandbox == null || sandbox.equals(entry.id()) || sandbox.equals(entry.name()))) {
      packed.add(Json.MAPPER.writeValueAsBytes(entry));
      if (packed.size() > limit) {
        packed.remove();
        older++;
      }
    }
  }

  private Stream<JournalEntry> entries() {
    return packed.stream().map(json -> Json.MAPPER.readValue(json, JournalEntry.class));
  }

  /** A step is journaled before it is tried, and so before its holder is known. */
  private List<Hold> holdsOfTheEntries(Directory state) {
    Set<String> ids = entries().map(JournalEntry::id).collect(Collectors.toSet());
    try {
      return Records.read(state).holds().holds().stream()
          .filter(it -> ids.contains(it.id()))
          .toList();
    } catch (IOException unreadable) {
      Output.warn("holders are not shown: " + unreadable.getMessage());
      return List.of();
    }
  }
}
