package io.sandsweep.model.print;

import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Workload;
import io.sandsweep.model.records.Hold;
import io.sandsweep.util.Durations;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Journal entries for people. Each sandbox's holders stand below its first entry. */
public final class HistoryPrinter {
  /** {@code node} is null if the reader is on that node. */
  public record Row(@Nullable String node, JournalEntry entry) {}

  private HistoryPrinter() {}

  /** It goes through the rows twice, so that it need not keep them. */
  public static void print(Supplier<Stream<Row>> rows, List<Hold> holds) {
    Optional<Row> first = rows.get().findFirst();
    if (first.isEmpty()) {
      Output.line("The journal has no such entries.");
      return;
    }
    Map<String, List<Hold>> unshown =
        holds.stream().collect(Collectors.groupingBy(Hold::id, HashMap::new, Collectors.toList()));
    var table =
        first.get().node == null
            ? new Table("TIME", "NAME", "STEP", "PATH")
            : new Table("TIME", "NODE", "POD", "STEP", "PATH");
    rows.get().forEach(row -> table.makeRoomFor(cells(row)));
    rows.get()
        .forEach(
            row -> {
              JournalEntry entry = row.entry;
              table.row(cells(row));
              table.note(entry.reason());
              unshown
                  .getOrDefault(entry.id(), List.of())
                  .forEach(hold -> table.note(describe(hold)));
              unshown.remove(entry.id());
              entry
                  .files()
                  .forEach((path, content) -> table.note(path + " held: " + content.strip()));
              table.print();
            });
  }

  private static String[] cells(Row row) {
    JournalEntry entry = row.entry;
    return Stream.of(
            Stream.of(Output.time(entry.time())),
            Stream.ofNullable(row.node),
            Stream.of(entry.name(), entry.step(), entry.path()))
        .flatMap(cells -> cells)
        .toArray(String[]::new);
  }

  private static String describe(Hold hold) {
    Workload workload = hold.cause().workload();
    Instant ended = hold.ended();
    return "held %s by %s %s: %s"
        .formatted(
            ended == null
                ? "since " + Output.time(hold.since())
                : "for " + Durations.between(hold.since(), ended),
            workload.kind(),
            workload.fullName(),
            hold.holder());
  }
}
