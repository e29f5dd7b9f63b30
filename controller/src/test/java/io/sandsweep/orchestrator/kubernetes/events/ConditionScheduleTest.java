package io.sandsweep.orchestrator.kubernetes.events;

import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.finding;
import static io.sandsweep.sandbox.Reports.manyStuck;
import static io.sandsweep.sandbox.Reports.pod;
import static io.sandsweep.sandbox.Reports.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Mode;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Reason;
import io.sandsweep.model.text.SummaryText;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.orchestrator.kubernetes.events.ConditionSchedule.Condition;
import io.sandsweep.sandbox.status.NodeStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;

class ConditionScheduleTest {
  private double random;

  @Test
  void isTrueFalseOrUnknown() {
    assertThat(Condition.of(status(List.of())).status()).isEqualTo("False");
    assertThat(Condition.of(status(manyStuck(0, 5))))
        .isEqualTo(
            new Condition(
                "True",
                "UnmountStuck",
                SummaryText.stuckPods(
                    List.of("shop/db-0", "shop/db-1", "shop/db-2", "shop/db-3", "shop/db-4"))));
    assertThat(Condition.of(status("the API\nis down", manyStuck(0, 5))))
        .isEqualTo(new Condition("Unknown", "DesiredStateUnknown", "the API\\x0ais down"));
  }

  @Test
  void anUnchangedConditionHasOnlyAHeartbeat() {
    assertThat(writes(700, second -> status(List.of()), second -> true))
        .containsExactly(0, 300, 600);
  }

  @Test
  void changesAreCoalescedAndTheLastIsWritten() {
    assertThat(writes(100, second -> status(manyStuck(0, Math.min(second, 25))), second -> true))
        .containsExactly(0, 1, 2, 10, 20, 30);
  }

  @Test
  void aNewAgentLeavesTheConditionAloneUntilItsFirstPassUnlessThatTakesTooLong() {
    var starting =
        new NodeStatus(
            START,
            Platform.KUBERNETES,
            Mode.CLEAN,
            "starting",
            Map.of(),
            0,
            0,
            List.of(),
            0,
            0,
            0,
            null);

    assertThat(writes(100, second -> second < 30 ? starting : status(List.of()), second -> true))
        .containsExactly(30);
    assertThat(writes(200, second -> starting, second -> true)).containsExactly(120);
  }

  @Test
  void failuresBackOff() {
    assertThat(writes(200, second -> status(List.of()), second -> second > 60))
        .containsExactly(0, 1, 3, 10, 20, 36, 68);
  }

  @Test
  void heartbeatsAndRetriesAreJittered() {
    random = 1;
    assertThat(writes(500, second -> status(List.of()), second -> true))
        .containsExactly(0, 225, 450);
    assertThat(writes(100, second -> status(List.of()), second -> false))
        .containsExactly(0, 1, 3, 10, 20, 32, 56);
  }

  /** The seconds at which it writes. */
  private List<Integer> writes(int seconds, IntFunction<NodeStatus> node, IntPredicate works) {
    var start = new ClockReading(0, START);
    var schedule = new ConditionSchedule(start, () -> random);
    List<Integer> writes = new ArrayList<>();
    for (int second = 0; second < seconds; second++) {
      ClockReading now = start.plus(Duration.ofSeconds(second));
      var condition = schedule.next(node.apply(second), now);
      if (condition.isPresent()) {
        writes.add(second);
        if (works.test(second)) {
          schedule.wrote(condition.get(), now);
        } else {
          schedule.failed(now);
        }
      }
    }
    return writes;
  }

  @Test
  void anOverduePodCountsUnlessItOnlyWaitsForAFinalizer() {
    var finalizer = finding(Reason.FINALIZER_PENDING, pod(0));

    assertThat(Condition.of(status(List.of(finalizer))))
        .returns("False", Condition::status)
        .returns("FinalizerPending", Condition::reason);
    assertThat(Condition.of(status(List.of(finalizer, finding(Reason.POD_OVERDUE, pod(1))))))
        .isEqualTo(
            new Condition("True", "PodOverdue", SummaryText.stuckPods(List.of("shop/db-1"))));
  }
}
