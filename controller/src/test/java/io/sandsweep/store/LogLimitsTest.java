package io.sandsweep.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LogLimitsTest {
  private static final Instant NOW = Instant.parse("2026-03-01T12:00:00Z");
  private static final LogLimits LIMITS =
      new LogLimits(Duration.ofHours(1), 100, OptionalInt.of(90));

  /** A file is "minutes since its deletion:bytes"; the result is indices. */
  @ParameterizedTest
  @CsvSource({
    "59:50 1:50, 89, ''",
    "1:1 60:1, 0, 1",
    "2:50 3:50 1:50, 0, 1",
    "2:50 1:101, 0, 1",
    "6:1 7:1, 90, 1",
    "4:1, 100, ''"
  })
  void theOldestGoFirst(String files, int diskUsed, String dropped) {
    var deleted = new ArrayList<LogLimits.Deleted>();
    for (String file : files.split(" ", -1)) {
      String[] parts = file.split(":", -1);
      Instant at = NOW.minus(Duration.ofMinutes(Long.parseLong(parts[0])));
      deleted.add(new LogLimits.Deleted("a", deleted.size(), at, Long.parseLong(parts[1])));
    }
    assertThat(
            LIMITS.exceededBy(deleted, diskUsed, NOW).keySet().stream()
                .map(file -> String.valueOf(file.inode()))
                .collect(Collectors.joining(" ")))
        .isEqualTo(dropped);
  }
}
