package io.sandsweep.records;

import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Action;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.records.PlanVerdict;
import io.sandsweep.sandbox.status.Forecast;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VerdictsTest {
  private StuckRecord record = StuckRecord.EMPTY;

  @Test
  void aPodThatTheKubeletFinishedWithinTheGraceWasNotFreed() {
    see(new Forecast.Stuck(pod(0), null), new Forecast.Stuck(pod(1), null));
    see();

    assertThat(verdict(step(0, Action.UNMOUNT, null), step(1, Action.PROTECT, 1L)).freedPods())
        .isEqualTo(1);
  }

  @Test
  void aHeldPodIsNotFreedByItsHolderLettingGo() {
    see(new Forecast.Stuck(pod(0), new TeardownCause.HeldMount()));
    see(new Forecast.Stuck(pod(0), new PodCause.WaitingForKubelet(Duration.ofMinutes(2))));
    see();

    PlanVerdict verdict = verdict(step(0, Action.UNMOUNT, null));

    assertThat(verdict.freedPods()).isZero();
    assertThat(verdict.stillStuck())
        .containsExactly(new PlanVerdict.StillStuck("HeldMount", 1, 0, "shop/db-0", "node-1"));
  }

  @Test
  void filesThatAreProtectedAndThenMovedCountOnce() {
    PlanVerdict verdict =
        verdict(
            step(0, Action.PROTECT, 3L),
            step(0, Action.QUARANTINE, 3L),
            step(0, Action.REMOVE_DIRECTORY, 100L),
            step(1, Action.PROTECT, 2L),
            step(2, Action.PROTECT, null));

    assertThat(verdict.protectedFiles()).isEqualTo(5);
    assertThat(verdict.protectedVolumes()).isEqualTo(1);
  }

  @Test
  void aFloodOfStuckPodsIsBoundedAndCounted() {
    List<Forecast.Stuck> flood =
        IntStream.range(0, StuckRecord.MAX_ENTRIES + 7)
            .mapToObj(n -> new Forecast.Stuck(pod(n), null))
            .toList();

    StuckRecord.Update update = record.after(flood, Set.of(), START);

    assertThat(update.next().entries()).hasSize(StuckRecord.MAX_ENTRIES);
    assertThat(update.unrecorded()).isEqualTo(7);
  }

  private void see(Forecast.Stuck... stuck) {
    record = record.after(List.of(stuck), Set.of(), START).next();
  }

  private PlanVerdict verdict(PlannedStep... steps) {
    return Verdicts.of("node-1", START, List.of(steps), record.entries());
  }

  private static PlannedStep step(int pod, Action action, Long files) {
    return new PlannedStep(
        pod(pod).id(),
        pod(pod).name(),
        action.label(),
        "/",
        "gone",
        null,
        null,
        START,
        START,
        null,
        0L,
        files);
  }
}
