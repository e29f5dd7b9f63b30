package io.sandsweep.records;

import static io.sandsweep.records.Forecasts.NOTHING;
import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Action;
import io.sandsweep.model.Mode;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.PlanReport.When;
import io.sandsweep.model.records.Query;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlanRecordTest {
  private static final Forecast REMOVAL = Forecasts.ofSteps(List.of(removal(0, "/pods/0", null)));

  private PlanRecord record = PlanRecord.EMPTY;

  @Test
  void removalComesDueAfterTheRetentionAndStaysOnRecordWhenThePodGoes() {
    see(REMOVAL, 0);
    assertThat(when(59)).containsExactly(When.LATER);
    see(REMOVAL, 60);
    assertThat(when(60)).containsExactly(When.NOW);
    see(NOTHING, 90);
    assertThat(when(90)).containsExactly(When.PAST);
    assertThat(when(90 + 8 * 24 * 60)).as("beyond --since").isEmpty();
  }

  @Test
  void stepThatWasNeverSeenDueLeavesNoTrace() {
    see(REMOVAL, 0);
    see(NOTHING, 90);

    assertThat(record.steps()).isEmpty();
  }

  @Test
  void retentionStartsWhenNothingElseIsInTheWay() {
    see(Forecasts.ofSteps(List.of(removal(0, "/pods/0", "a mount of it is held"))), 0);
    assertThat(when(500)).containsExactly(When.LATER);
    see(REMOVAL, 500);

    assertThat(record.steps()).extracting(PlannedStep::due).containsExactly(at(560));
  }

  @Test
  void sandboxThatIsNotJudgedYetAfterARestartKeepsItsClock() {
    see(REMOVAL, 0);
    see(Forecasts.undecidedAbout(pod(0).id()), 30);
    see(REMOVAL, 31);

    assertThat(record.steps()).extracting(PlannedStep::due).containsExactly(at(60));
  }

  @Test
  void isSavedAgainOnlyWhenAStepChangesOrComesDue() {
    PlanRecord saved = see(REMOVAL, 0).next();

    assertThat(see(REMOVAL, 59).next().differsFrom(saved)).isFalse();
    assertThat(see(REMOVAL, 60).next().differsFrom(saved)).isTrue();
  }

  @Test
  void floodPushesOutWhatHasEndedAndIsCountedInFull() {
    see(REMOVAL, 0);
    see(REMOVAL, 60);
    see(NOTHING, 61);
    int flood = PlanRecord.MAX_STEPS + 7;

    var update =
        see(
            Forecasts.ofSteps(
                IntStream.rangeClosed(1, flood).mapToObj(n -> removal(n, "/p", null)).toList()),
            70);

    assertThat(record.steps()).hasSize(PlanRecord.MAX_STEPS).allMatch(it -> it.ended() == null);
    assertThat(record.from()).as("complete since").isEqualTo(at(61));
    assertThat(update.unrecorded()).isEqualTo(7);
    assertThat(update.counts()).containsEntry(Action.REMOVE_DIRECTORY, flood);
  }

  @Test
  void oneSandboxCannotFillTheRecordOrForgeALine() {
    String path = "/\u001b[2J" + "x".repeat(5000);

    see(
        Forecasts.ofSteps(
            IntStream.range(0, 100).mapToObj(n -> removal(0, path + n, null)).toList()),
        0);

    assertThat(record.steps())
        .hasSize(PlanRecord.MAX_OF_A_KIND)
        .allSatisfy(it -> assertThat(it.path()).hasSizeLessThan(400).doesNotContain("\u001b"));
  }

  @Test
  void whatEndedAMonthAgoIsDropped() {
    see(REMOVAL, 0);
    see(REMOVAL, 60);
    see(NOTHING, 61);
    see(NOTHING, 62 + Bounds.KEPT_FOR.toMinutes());

    assertThat(record.steps()).isEmpty();
  }

  private PlanRecord.Update see(Forecast forecast, long minutes) {
    PlanRecord.Update update = record.after(forecast, at(minutes));
    record = update.next();
    return update;
  }

  private List<When> when(long minutes) {
    var node = new NodeState("node-1", Mode.OBSERVE, null);
    return RecordReports.plan(
            record,
            StuckRecord.EMPTY,
            node,
            0,
            new Query(Duration.ofDays(7), null, 20),
            at(minutes))
        .steps()
        .stream()
        .map(PlanReport.Item::when)
        .toList();
  }

  private static Instant at(long minutes) {
    return START.plus(Duration.ofMinutes(minutes));
  }

  private static Forecast.Previewed removal(int pod, String path, String waitsFor) {
    HostPath root = HostPath.of(path);
    return new Forecast.Previewed(
        pod(pod),
        Action.REMOVE_DIRECTORY,
        root,
        "gone",
        START,
        Duration.ofHours(1),
        waitsFor,
        null,
        root,
        List.of(root));
  }
}
