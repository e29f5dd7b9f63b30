package io.sandsweep.model.print;

import io.sandsweep.model.bundle.Bundle;
import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.ArchiveOutput;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.time.Instant;
import java.util.List;

/** The end that {@code bundle} has on a node and on a laptop alike. */
public final class BundlePrinter {
  private BundlePrinter() {}

  /** Returns the exit code. */
  public static int deliver(Bundle bundle, ArchiveOutput destination, Output output) {
    if (destination.isStandardOutput() && output.isJson()) {
      throw new Exit.Failure(Exit.USAGE, "--file - and -o json cannot share standard output");
    }
    if (!destination.isGiven() && output.isJson()) {
      output.print(bundle, () -> {});
    } else {
      String name = destination.write(defaultName(bundle), bundle.time(), entries(bundle));
      if (!destination.isStandardOutput()) {
        output.print(bundle, () -> describe(bundle, name));
      }
    }
    bundle.missing().forEach(gap -> Output.warn("not in the bundle: " + gap));
    return Exit.DONE;
  }

  /** The names are fixed, so no answer of a node can choose where they are unpacked. */
  private static List<ArchiveOutput.TextFile> entries(Bundle bundle) {
    String json = Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(bundle) + "\n";
    return List.of(
        new ArchiveOutput.TextFile("sandsweep-bundle/summary.txt", BundleSummary.of(bundle)),
        new ArchiveOutput.TextFile("sandsweep-bundle/bundle.json", json));
  }

  private static String defaultName(Bundle bundle) {
    String subject = bundle.subject().replaceAll("[^\\w.-]", "_");
    return "sandsweep-%s-%d.tar.gz"
        .formatted(
            subject.substring(0, Math.min(subject.length(), 100)), Instant.now().getEpochSecond());
  }

  private static void describe(Bundle bundle, String name) {
    Output.line(
        "Wrote %s, with %s, %s and %s."
            .formatted(
                name,
                Text.count(
                    bundle.sandboxes().stream().mapToLong(it -> it.holders().size()).sum(),
                    "holder"),
                Text.count(
                    bundle.sandboxes().stream().mapToLong(it -> it.mounts().size()).sum(), "mount"),
                Text.count(bundle.journal().size(), "journal step")));
    Output.line("It names pods, images and paths. Read its summary.txt before you send it.");
  }
}
