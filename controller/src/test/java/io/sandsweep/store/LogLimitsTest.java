package io.sandsweep.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.sys.Filesystem;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LogLimitsTest {
  private static final Instant NOW = Instant.parse("2026-03-01T12:00:00Z");
  private static final long MIB = 1 << 20;
  private static final LogLimits LIMITS =
      new LogLimits(Duration.ofHours(1), 100 * MIB, OptionalInt.empty());

  /** Of 10,000 MiB, so 10 MiB are kept however full it is. */
  private static Filesystem disk(int percentUsed) {
    return new Filesystem(0, 100 * MIB, percentUsed, 100 - percentUsed, 0, 0);
  }

  /** A sandbox is "minutes since its deletion:MiB"; a cut is "index:MiB left". */
  @ParameterizedTest
  @CsvSource({
    "59:50 1:50, 79, ''",
    "1:1 60:1, 0, 1:all",
    "9:1 1:120, 0, 1:99",
    "9:95 1:99, 0, 1:10",
    "1:10 2:10 3:10 4:10 5:10 12:1 6:10 7:10 8:10 9:10 11:4 10:10, 0, 5:0 10:0",
    "9:1 1:39, 80, 1:29",
    "9:1 1:9, 100, ''"
  })
  void theLargestGiveWayAndThenTheOldest(String sandboxes, int diskUsed, String cuts) {
    var all = new ArrayList<LogLimits.Usage>();
    for (String sandbox : sandboxes.split(" ", -1)) {
      String[] parts = sandbox.split(":", -1);
      Instant at = NOW.minus(Duration.ofMinutes(Long.parseLong(parts[0])));
      all.add(new LogLimits.Usage("" + all.size(), at, MIB * Long.parseLong(parts[1])));
    }
    assertThat(
            LIMITS.cuts(all, disk(diskUsed), NOW).stream()
                .map(
                    cut ->
                        cut.id()
                            + ":"
                            + (cut.bytes() == Long.MAX_VALUE ? "all" : cut.bytes() / MIB))
                .collect(Collectors.joining(" ")))
        .isEqualTo(cuts);
  }

  @Test
  void theOldestGoWhenThereAreTooManyForTheHeap() {
    var all =
        IntStream.rangeClosed(0, LogLimits.MAX_SANDBOXES)
            .mapToObj(age -> new LogLimits.Usage("" + age, NOW.minusMillis(age), 1))
            .toList();

    assertThat(LIMITS.cuts(all, disk(0), NOW))
        .extracting(LogLimits.Cut::id)
        .containsExactly("" + LogLimits.MAX_SANDBOXES);
  }
}
