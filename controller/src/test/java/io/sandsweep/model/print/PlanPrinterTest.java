package io.sandsweep.model.print;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.records.Query;
import io.sandsweep.records.NodeState;
import io.sandsweep.records.PlanRecord;
import io.sandsweep.records.RecordReports;
import io.sandsweep.records.Records;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Printed;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanPrinterTest {
  @ParameterizedTest
  @CsvSource({"0, 0", "1, 3"})
  void stepsThatAreNotOnRecordGiveNoAllClear(int unrecorded, int exitCode) {
    var query = new Query(Duration.ofDays(1), null, 20);
    var report =
        RecordReports.plan(
            PlanRecord.EMPTY,
            Records.EMPTY.stuck(),
            new NodeState("n", null, null),
            unrecorded,
            query,
            Instant.EPOCH);

    Printed printed =
        Printed.by(
            () -> assertThat(PlanPrinter.show(report, query, new Output())).isEqualTo(exitCode));

    assertThat(printed.err().lines()).hasSize(unrecorded);
  }
}
