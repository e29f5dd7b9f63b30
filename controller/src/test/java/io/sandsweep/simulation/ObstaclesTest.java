package io.sandsweep.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What is done within the grace, and what is not. */
class ObstaclesTest {
  private static final Duration GRACE = Duration.ofMinutes(3);

  private final Simulation world = new Simulation(1, false);
  private final ModelPod pod = world.pod(ModelApi.Status.RUNNING);

  @BeforeEach
  void aRunningPod() {
    world.settings = Simulation.settings(Mode.CLEAN, GRACE, Allowance.NONE, Duration.ofHours(1));
    pod.cgroup = true;
    pod.task = true;
  }

  @Test
  void obstaclesGoAfterFiveSecondsAndTheOrchestratorsOwnMountWaitsForTheGrace() {
    world.node.mount(pod, pod.share());
    pod.stranded = true;
    pod.recordIsLost = true;
    delete();

    world.pass(Duration.ofMillis(4900));
    assertThat(List.of(pod.hasShare(), pod.stranded, pod.recordIsLost)).containsOnly(true);
    world.pass(Duration.ofMillis(300));
    assertThat(List.of(pod.hasShare(), pod.stranded, pod.recordIsLost, pod.marked))
        .containsOnly(false);

    world.pass(GRACE.minusSeconds(6));
    assertThat(pod.mounts).hasSize(1);
    world.pass(Duration.ofSeconds(2));
    assertThat(pod.mounts).isEmpty();
  }

  @Test
  void noTimerRunsWhileAProcessDoes() {
    world.node.mount(pod, pod.share());
    world.start().pass(Duration.ofSeconds(1));
    world.api.set(pod, ModelApi.Status.GONE);
    world.pass(Duration.ofHours(2));
    world.start().pass(Duration.ofSeconds(1));

    world.release(pod);

    world.pass(Duration.ofMillis(4900));
    assertThat(pod.hasShare()).isTrue();
    world.pass(Duration.ofMillis(300));
    assertThat(pod.hasShare()).isFalse();
    world.pass(GRACE.minusSeconds(6));
    assertThat(pod.mounts).hasSize(1);
  }

  @Test
  void aHeldTmpfsIsDetachedAndAHeldDiskIsNot() {
    world.node.mount(pod, pod.token());
    pod.holder = true;
    delete();

    world.pass(Duration.ofSeconds(6));

    assertThat(pod.mounts).extracting(Mount::point).containsExactly(pod.root.resolve("data"));
    assertThat(world.disk.journal)
        .singleElement()
        .extracting(JournalEntry::reason)
        .asString()
        .contains("app (");
    world.pass(Duration.ofHours(1));
    assertThat(pod.mounts).hasSize(1);
  }

  /** Some of these searches end in the middle of a retry, which was planned without the detach. */
  @Test
  void aHeldTmpfsIsDetachedAtOnceWheneverItsHolderIsFound() {
    for (int millis = 1; millis <= 200; millis++) {
      var trial = new Simulation(millis, true);
      trial.settings =
          Simulation.settings(Mode.CLEAN, Duration.ZERO, Allowance.NONE, Duration.ofHours(1));
      trial.searchDelay = Duration.ofMillis(millis);
      ModelPod held = trial.pod(ModelApi.Status.TERMINATING);
      held.mounts.clear();
      trial.node.mount(held, held.token());
      held.cgroup = true;
      held.holder = true;

      trial.start().pass(Duration.ofSeconds(2));

      assertThat(held.mounts).as("after a search of %d ms", millis).isEmpty();
    }
  }

  @Test
  void theHolderOfATmpfsReachesTheRecordsThoughReportsAreRationed() {
    var held = new ArrayList<HostPath>();
    world.reports.onForecast =
        forecast -> {
          forecast.held().forEach(it -> held.add(it.path()));
          // Reports this slow come 10 s apart.
          world.timeline.spend(Duration.ofMillis(100));
        };
    world.node.mount(pod, pod.token());
    pod.holder = true;
    world.start();
    for (int change = 0; change < 100; change++) {
      world.node.tableChanged();
      world.pass(Duration.ofMillis(300));
    }

    world.api.set(pod, ModelApi.Status.TERMINATING);
    pod.task = false;
    world.node.usersChanged(pod);
    world.pass(Duration.ofSeconds(30));

    assertThat(pod.mounts).extracting(Mount::point).doesNotContain(pod.token());
    assertThat(held).contains(pod.token());
  }

  @Test
  void aTmpfsThatNobodyHoldsIsTheOrchestratorsToUnmount() {
    world.node.mount(pod, pod.token());
    delete();

    world.pass(GRACE.minusSeconds(1));

    assertThat(world.disk.journal).isEmpty();
  }

  private void delete() {
    world.start().pass(Duration.ofSeconds(1));
    world.api.set(pod, ModelApi.Status.TERMINATING);
    pod.task = false;
    world.node.usersChanged(pod);
  }
}
