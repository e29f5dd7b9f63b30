package io.sandsweep.model.print;

import io.sandsweep.model.records.Query;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Output;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** Keeps a record of an hour from being read as a quiet week. */
final class Coverage {
  private Coverage() {}

  static void print(Stream<Instant> recordedSince, Query query) {
    Instant now = Instant.now();
    List<Instant> late =
        recordedSince.filter(since -> since.isAfter(now.minus(query.since()))).sorted().toList();
    if (!late.isEmpty()) {
      Output.line(
          "The record is shorter than %s on %s. The shortest goes back only %s."
              .formatted(
                  Durations.format(query.since()),
                  Text.count(late.size(), "node"),
                  Durations.between(late.get(late.size() - 1), now)));
    }
  }
}
