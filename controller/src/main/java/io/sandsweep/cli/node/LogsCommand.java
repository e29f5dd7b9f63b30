package io.sandsweep.cli.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.store.KeptLog;
import io.sandsweep.store.KeptLogStore;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import io.sandsweep.util.console.Table;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "List the logs that --keep-logs has kept, or print those of one pod or allocation.",
    footer = {
      "",
      "Examples:",
      "  sandsweep logs",
      "  sandsweep logs shop/db-0",
      "  sandsweep logs 6f1c --stream db/0"
    })
public final class LogsCommand implements Callable<Integer> {
  /** A task can make any number, and the whole list is held in memory. */
  private static final int MAX_LISTED_STREAMS = 100;

  /** {@code deleted} is null while the orchestrator still has some of its logs. */
  private record Row(
      String id, String name, @Nullable Instant deleted, long bytes, List<String> streams) {}

  private record Rows(int version, List<Row> entries) {}

  @Parameters(
      paramLabel = "ID",
      arity = "0..1",
      description = "The name of a pod or an allocation, its id, or the start of its id.")
  @Nullable String sandbox;

  @Option(
      names = "--stream",
      paramLabel = "NAME",
      description = "Print only this log, such as db/0 for a container or web.stdout for a task.")
  @Nullable String stream;

  @Mixin Output output;
  @Mixin NodeOptions options;

  private boolean toTerminal;

  interface Reader<T> {
    T read(KeptLogStore store) throws IOException;
  }

  /** On a host thread. Empty if there is no store. */
  static <T> Optional<T> read(HostPath path, Reader<T> reader) throws IOException {
    try (KeptLogStore store = KeptLogStore.open(path).orElse(null)) {
      return store == null ? Optional.empty() : Optional.of(reader.read(store));
    }
  }

  @Override
  public Integer call() throws IOException {
    String wanted = sandbox;
    if (wanted == null && stream != null) {
      throw new Exit.Failure(
          Exit.USAGE, "--stream also needs the name or id of a pod or an allocation");
    }
    toTerminal = Progress.isTerminal(1);
    ThisNode node = ThisNode.open(options);
    Logs logs = KeptLogs.of(options, node.layout());
    if (wanted == null) {
      List<Row> rows =
          node.host().call(() -> read(logs.keptIn(), LogsCommand::rows)).orElse(List.of());
      output.print(new Rows(Output.VERSION, rows), () -> forPeople(rows));
      return Exit.DONE;
    }
    return node.host()
        .call(() -> read(logs.keptIn(), store -> print(choose(store, wanted), store)))
        .orElseThrow(() -> noSuch(wanted));
  }

  private static List<Row> rows(KeptLogStore store) throws IOException {
    var rows = new ArrayList<Row>();
    store.forEach(
        log ->
            rows.add(
                new Row(
                    log.id(),
                    log.name(),
                    log.deleted().orElse(null),
                    log.files().stream()
                        .flatMap(file -> store.statusOf(log, file).stream())
                        .mapToLong(FileStatus::size)
                        .sum(),
                    log.streams().stream().limit(MAX_LISTED_STREAMS).toList())));
    rows.sort(
        Comparator.comparing((Row row) -> requireNonNullElse(row.deleted, Instant.MAX))
            .thenComparing(Row::id));
    return rows;
  }

  private static void forPeople(List<Row> rows) {
    if (rows.isEmpty()) {
      Output.line(
          "No logs are kept. On Kubernetes, the agent keeps them if it has --keep-logs and is in clean mode. On Nomad, it does so by default.");
      return;
    }
    var table = new Table("ID", "NAME", "DELETED", "SIZE", "STREAMS");
    for (Row row : rows) {
      table.row(
          row.id,
          row.name,
          row.deleted == null ? "" : Output.time(row.deleted),
          Output.bytes(row.bytes),
          String.join(", ", row.streams));
    }
    table.print();
  }

  private static KeptLog choose(KeptLogStore store, String wanted) throws IOException {
    return store.read(choose(rows(store), wanted).id).orElseThrow(() -> noSuch(wanted));
  }

  /** A replacement takes its predecessor's name, and the logs that are asked for are the lost. */
  private static Row choose(List<Row> all, String wanted) {
    Optional<Row> exact = all.stream().filter(log -> log.id().equals(wanted)).findFirst();
    if (exact.isPresent()) {
      return exact.get();
    }
    List<Row> named = all.stream().filter(log -> log.name().equals(wanted)).toList();
    if (!named.isEmpty()) {
      Row last =
          Collections.max(
              named, Comparator.comparing(log -> requireNonNullElse(log.deleted, Instant.MIN)));
      if (named.size() > 1) {
        Output.warn(
            named.size()
                + " sets of logs are kept under that name. Showing the one with the id "
                + last.id());
      }
      return last;
    }
    List<Row> begun = all.stream().filter(log -> log.id().startsWith(wanted)).toList();
    if (begun.size() > 1) {
      throw new Exit.Failure(Exit.USAGE, begun.size() + " ids begin with '" + wanted + "'");
    }
    return begun.stream().findFirst().orElseThrow(() -> noSuch(wanted));
  }

  private static Exit.Failure noSuch(String wanted) {
    return new Exit.Failure(
        Exit.USAGE,
        "no logs are kept for '" + wanted + "'. To list those that are, run `sandsweep logs`");
  }

  private int print(KeptLog log, KeptLogStore store) throws IOException {
    if (stream != null && !log.streams().contains(stream)) {
      throw new Exit.Failure(
          Exit.USAGE,
          "--stream: '" + stream + "' is not one of " + String.join(", ", log.streams()));
    }
    List<String> streams = stream == null ? log.streams() : List.of(stream);
    for (String each : streams) {
      if (streams.size() > 1 && !output.isJson()) {
        Output.line("==> " + each + " <==");
        Output.flush();
      }
      try (OutputStream out = destination(each, streams.size() == 1)) {
        store.copy(log, each, out);
      }
    }
    return Exit.DONE;
  }

  private OutputStream destination(String name, boolean alone) {
    if (output.isJson()) {
      return new Lines(
          line -> {
            String json = Json.MAPPER.writeValueAsString(new Line(name, new String(line, UTF_8)));
            Output.json(json);
          });
    }
    if (toTerminal) {
      return new Lines(line -> Output.line(Text.decode(line).replace("\t", "    ")));
    }
    return new Bytes(alone);
  }

  private record Line(String stream, String text) {}

  /** Hands on each line without its end, and a very long one in pieces. */
  private static final class Lines extends OutputStream {
    private static final int MAX_BYTES = 1 << 20;

    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private final Consumer<byte[]> lines;

    Lines(Consumer<byte[]> lines) {
      this.lines = lines;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      for (int i = offset; i < offset + length; i++) {
        write(bytes[i]);
      }
    }

    @Override
    public void write(int octet) {
      if (octet != '\n') {
        line.write(octet);
      }
      if (octet == '\n' || line.size() == MAX_BYTES) {
        lines.accept(line.toByteArray());
        line.reset();
      }
    }

    @Override
    public void close() {
      if (line.size() > 0) {
        write('\n');
      }
    }
  }

  /** The bytes as they are. Unless the stream stands alone, its last line is ended. */
  private static final class Bytes extends OutputStream {
    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final boolean alone;
    private boolean inLine;

    Bytes(boolean alone) {
      this.alone = alone;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
      inLine = length == 0 ? inLine : bytes[offset + length - 1] != '\n';
    }

    @Override
    public void write(int octet) throws IOException {
      write(new byte[] {(byte) octet}, 0, 1);
    }

    @Override
    public void close() throws IOException {
      if (inLine && !alone) {
        write('\n');
      }
    }
  }
}
