package io.sandsweep.plugin.quarantine;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.quarantine.QuarantineListing;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "export",
    description = {
      "Save an entry as a tar on this machine, with a checksum for each file.",
      "It overwrites nothing, and the entry stays on the node."
    },
    footer = {
      "",
      "Example:",
      "  kubectl sandsweep quarantine export 20260301-101500-6f1c2a9e --to db-0.tar",
      "  mkdir files && cd files && tar -xf ../db-0.tar && sha256sum -c ../db-0.tar.sha256sums"
    })
final class ExportCommand implements Callable<Integer> {
  private record Exported(
      int version,
      String node,
      String entry,
      @JsonUnwrapped Download.Saved saved,
      List<Unanswered> unanswered) {}

  @Parameters(paramLabel = "ENTRY", description = "The entry, as quarantine list names it.")
  String entry = "";

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Ask only this node. By default, every node is asked.")
  @Nullable String node;

  @Option(
      names = "--to",
      paramLabel = "FILE",
      description = "The file to write. Default: ENTRY.tar.")
  @Nullable String to;

  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    var download = Download.to(Path.of(to == null ? entry + ".tar" : to));
    try (Cluster cluster = options.connect()) {
      Entries entries = Entries.on(node, cluster, options);
      Replies<QuarantineListing> replies = entries.replies();
      String where = entries.named(entry).node();
      Download.Saved saved = download.fetch(cluster, where, entry);
      output.print(
          new Exported(Output.VERSION, where, entry, saved, replies.unanswered()),
          () -> forPeople(saved, where));
      return replies.finish(saved.skipped().isEmpty() ? Exit.DONE : Exit.SOMETHING_LEFT);
    }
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
