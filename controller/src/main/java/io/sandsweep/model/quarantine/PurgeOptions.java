package io.sandsweep.model.quarantine;

import io.sandsweep.util.console.Exit;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Which entries {@code quarantine purge} is about. */
public final class PurgeOptions {
  @Parameters(
      paramLabel = "ENTRY",
      description = "The entries to delete, as quarantine list names them.")
  List<String> names = new ArrayList<>();

  @Option(names = "--all", description = "Delete every entry.")
  boolean all;

  @Option(
      names = "--older-than",
      paramLabel = "DURATION",
      description = "Delete every entry that is at least this old.")
  @Nullable Duration olderThan;

  public void check() {
    if (Stream.of(!names.isEmpty(), all, olderThan != null).filter(given -> given).count() != 1) {
      throw new Exit.Failure(
          Exit.USAGE, "say what to purge, with one of: entries, --all, --older-than");
    }
  }

  /** Empty unless entries were named. */
  public List<String> names() {
    return names;
  }

  public boolean covers(QuarantineEntry entry, Instant now) {
    return (names.isEmpty() || names.contains(entry.entry()))
        && (olderThan == null || !entry.time().isAfter(now.minus(olderThan)));
  }
}
