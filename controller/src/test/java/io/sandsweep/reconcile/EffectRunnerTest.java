package io.sandsweep.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.simulation.ModelOrchestrator;
import io.sandsweep.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class EffectRunnerTest {
  @Test
  void anExceptionOnTheLoopEndsTheController() throws Exception {
    var policy = new Policy(Mode.OBSERVE, Duration.ZERO, null, false);
    var settings =
        new Settings(
            policy,
            Duration.ZERO,
            Duration.ofHours(1),
            OptionalInt.empty(),
            1,
            Settings.Role.CONTROLLER);
    // It is never started, so it looks at nothing.
    var runner =
        new EffectRunner(
            new ModelOrchestrator(), Host.own(), new Store.Foreign("none"), settings, List.of());
    var crashed = new CountDownLatch(1);
    runner.whenCrashed(crashed::countDown);
    assertThat(runner.isAlive()).isTrue();

    runner.schedule(
        Duration.ZERO,
        () -> {
          throw new IllegalStateException("a bug");
        });

    assertThat(crashed.await(30, TimeUnit.SECONDS)).isTrue();
    assertThat(runner.isAlive()).isFalse();
  }
}
