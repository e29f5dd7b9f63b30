package io.sandsweep.records;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RecordWriterTest {
  @Test
  void hungWriteHoldsUpNobodyAndNothingPilesUpBehindIt() {
    List<Records> begun = new ArrayList<>();
    var disk = new CompletableFuture<String>();
    var writer =
        new RecordWriter(
            Records.EMPTY,
            record -> {
              begun.add(record);
              return disk;
            },
            Runnable::run);

    writer.saveIfDue(version(1));
    writer.saveIfDue(version(2));
    CompletableFuture<?> last = writer.saveNow(version(3));
    assertThat(begun).containsExactly(version(1));
    assertThat(last).isNotDone();

    disk.complete("written");
    assertThat(begun).containsExactly(version(1), version(3));
    assertThat(last).isDone();
  }

  private static Records version(int number) {
    return new Records(
        PlanRecord.EMPTY,
        StuckRecord.EMPTY,
        new HoldRecord(Instant.ofEpochSecond(number), List.of()));
  }
}
