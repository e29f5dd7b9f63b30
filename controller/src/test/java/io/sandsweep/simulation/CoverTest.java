package io.sandsweep.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.plan.Allowance;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A mount that the orchestrator would delete through, and that cannot be unmounted yet. */
class CoverTest {
  private static final Duration A_MOMENT = Duration.ofSeconds(1);

  private final Simulation world = new Simulation(1, false);
  private final ModelPod pod = world.pod(ModelApi.Status.RUNNING);

  @BeforeEach
  void aTaskWithAVolume() {
    pod.cgroup = true;
    pod.task = true;
    world.node.mount(pod, pod.collected());
  }

  @Test
  void itIsCoveredOnceItsTaskHasOutlivedTheRunAndUnmountedWhenTheTaskExits() {
    world.start().pass(Duration.ofMinutes(1));
    assertThat(pod.isCovered()).isFalse();

    world.api.set(pod, ModelApi.Status.GONE);
    assertThat(world.within(A_MOMENT, pod::isCovered)).isTrue();
    world.start().pass(Duration.ofHours(1));
    assertThat(pod.mounts).as("one cover, and no unmount").hasSize(3);

    world.release(pod);
    world.pass(A_MOMENT);
    assertThat(pod.mounts).noneMatch(mount -> mount.point().equals(pod.collected()));
  }

  @Test
  void observeCoversNothing() {
    world.settings = Simulation.settings(Mode.OBSERVE, Allowance.NONE, Duration.ofHours(1));
    world.api.set(pod, ModelApi.Status.GONE);

    world.start().pass(Duration.ofHours(1));

    assertThat(pod.isCovered()).isFalse();
  }
}
