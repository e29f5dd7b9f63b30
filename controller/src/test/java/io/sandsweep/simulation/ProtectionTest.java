package io.sandsweep.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Reason;
import io.sandsweep.store.KeepMark;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a marker comes and goes. */
class ProtectionTest {
  /** The least that a kubelet has been seen to take, from the last exit to its deletion. */
  private static final Duration WINDOW = Duration.ofMillis(100);

  private final Simulation world = new Simulation(1, false);
  private final ModelPod pod = world.pod(ModelApi.Status.RUNNING);

  @BeforeEach
  void aRunningPodWithAShare() {
    pod.cgroup = true;
    pod.task = true;
    world.node.mount(pod, pod.share());
  }

  @Test
  void aPodThatRunsGetsNone() {
    world.start().pass(Duration.ofHours(2));

    assertThat(world.disk.journal).isEmpty();
  }

  @Test
  void aDeletionWaitsForNoReadOrInspectionAndTheMarkerStaysWhileTheShareDoes() {
    world.start().pass(Duration.ofSeconds(1));
    world.api.readsHang = true;
    world.inspectionDelay = Duration.ofSeconds(20);

    world.api.set(pod, ModelApi.Status.TERMINATING);

    assertThat(world.within(WINDOW, () -> pod.marked)).isTrue();
    assertThat(world.within(Duration.ofMinutes(10), () -> !pod.marked)).isFalse();
    world.api.readsHang = false;
    world.inspectionDelay = Duration.ZERO;
    world.release(pod);
    assertThat(world.within(Duration.ofMinutes(1), () -> !pod.marked)).isTrue();
    assertThat(pod.hasShare()).isFalse();
  }

  @Test
  void keepingADeletedPodDoesNotTakeItsMarkerAway() {
    world.start().pass(Duration.ofSeconds(1));
    world.api.set(pod, ModelApi.Status.GONE_AND_ATTACHED);
    assertThat(world.within(WINDOW, () -> pod.marked)).isTrue();

    pod.keep = new KeepMark(pod.id, world.timeline.wall());

    assertThat(world.within(Duration.ofHours(2), () -> !pod.marked)).isFalse();
  }

  @Test
  void anExitIsEnoughEvenWhileTheApiIsDown() {
    world.start().pass(Duration.ofSeconds(1));
    world.api.down = true;
    world.api.setWatch(ModelApi.Watch.BROKEN);
    world.pass(Duration.ofMinutes(1));

    world.release(pod);

    assertThat(world.within(WINDOW, () -> pod.marked)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itGoesFromAPodThatRestartsItsContainer(boolean agentRestarts) {
    world.start().pass(Duration.ofSeconds(1));
    world.release(pod);
    world.pass(Duration.ofMillis(500));
    pod.task = true;
    if (agentRestarts) {
      world.start();
    }

    world.pass(Duration.ofSeconds(29));
    assertThat(pod.marked).isTrue();
    world.pass(Duration.ofSeconds(2));
    assertThat(pod.marked).isFalse();
    assertThat(world.disk.journal)
        .extracting(JournalEntry::step)
        .containsExactly("protect", "unprotect");
  }

  @Test
  void nothingIsChangedInObserveOrBeforeTheModeIsKnownOrWithoutTheJournal() {
    world.api.down = true;
    world.start().pass(Duration.ofSeconds(1));
    world.release(pod);
    assertThat(world.within(Duration.ofSeconds(10), () -> pod.marked)).isFalse();

    world.api.label(Optional.of(Mode.OBSERVE));
    world.api.set(pod, ModelApi.Status.TERMINATING);
    world.api.down = false;
    assertThat(world.within(Duration.ofMinutes(2), () -> pod.marked)).isFalse();

    world.disk.journalFails = true;
    world.api.label(Optional.empty());
    pod.holder = true;
    assertThat(world.within(Duration.ofMinutes(2), () -> pod.marked)).isFalse();

    world.disk.journalFails = false;
    assertThat(world.within(Duration.ofSeconds(6), () -> pod.marked)).isTrue();
  }

  @Test
  void aShareThatIsNewOnABusyNodeIsKnownWithinSeconds() {
    ModelPod job = world.pod(ModelApi.Status.RUNNING);
    job.cgroup = true;
    job.task = true;
    // Surveys this slow come 15 s apart, and the loop ends just after one.
    world.surveyDelay = Duration.ofMillis(30);
    world.start();
    for (int changes = 0;
        changes < 5000 && world.invariants.calls.getOrDefault("survey", 0) < 8;
        changes++) {
      world.node.tableChanged();
      world.pass(Duration.ofMillis(20));
    }
    world.pass(Duration.ofMillis(100));

    world.node.mount(job, job.share());
    world.pass(Duration.ofSeconds(3));
    world.release(job);

    assertThat(world.within(WINDOW, () -> job.marked)).isTrue();
  }

  @Test
  void aDiskThatStallsHoldsUpNoMarker() {
    world.start().pass(Duration.ofSeconds(1));
    world.disk.stalls = true;

    world.api.set(pod, ModelApi.Status.TERMINATING);

    assertThat(world.within(WINDOW, () -> pod.marked)).isTrue();
  }

  @Test
  void aLossIsReportedOnce() {
    pod.shareIsEmptied = true;
    world.api.label(Optional.of(Mode.OBSERVE));
    world.api.set(pod, ModelApi.Status.TERMINATING);

    world.start().pass(Duration.ofHours(3));

    assertThat(world.reports.count(pod.id, Reason.DATA_LOST)).isOne();
  }
}
