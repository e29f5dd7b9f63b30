package io.sandsweep.simulation;

import static io.sandsweep.simulation.ModelApi.RETENTION;
import static io.sandsweep.simulation.ModelApi.Status.GONE;
import static io.sandsweep.simulation.ModelApi.Status.RUNNING;
import static io.sandsweep.simulation.Simulation.GRACE;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Mode;
import io.sandsweep.model.Reason;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.reconcile.plan.Policy;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

/**
 * The grace is the orchestrator's turn, and the retention is its time to call a volume's driver.
 */
class TimersTest {
  private static final Duration MARGIN = ofMillis(200);

  private final Simulation world = new Simulation(1, true);

  @Test
  void theMountGoesAfterTheGraceAndTheDirectoryAfterTheRetention() {
    ModelPod pod = world.pod(GONE);
    world.start();

    assertComesAfter(GRACE, pod.mounts::isEmpty);
    assertComesAfter(RETENTION, () -> !pod.directory);
  }

  @Test
  void aLongGraceHoldsBackTheTeardownButNotTheWarning() {
    world.settings =
        new Settings(
            new Policy(Mode.CLEAN, ofHours(1), null, false),
            ofMinutes(1),
            ofHours(5),
            OptionalInt.empty(),
            1,
            Settings.Role.CONTROLLER);
    ModelPod pod = world.pod(GONE);
    world.start().pass(MARGIN.dividedBy(2));

    assertComesAfter(
        ofMinutes(1), () -> world.reports.findingsOf(pod).contains(Reason.UNMOUNT_STUCK));
    assertComesAfter(ofMinutes(59), pod.mounts::isEmpty);
  }

  @Test
  void theRetentionSurvivesARestart() {
    ModelPod pod = world.pod(GONE);
    world.start().within(ofMinutes(1), pod.mounts::isEmpty);
    world.pass(RETENTION.dividedBy(2));

    world.start();

    assertComesAfter(RETENTION.dividedBy(2), () -> !pod.directory);
  }

  @Test
  void theRetentionPausesWhileTheNodeIsNotReady() {
    ModelPod pod = world.pod(GONE);
    world.start().within(ofMinutes(1), pod.mounts::isEmpty);
    world.pass(RETENTION.dividedBy(2));

    world.api.ready(false);
    world.pass(ofHours(3));
    world.api.ready(true);

    assertComesAfter(RETENTION.dividedBy(2), () -> !pod.directory);
  }

  @Test
  void aClockThatIsSetBackStartsATimerOverAtWorst() {
    ModelPod pod = world.pod(GONE);
    world.start().pass(ofSeconds(1));

    world.timeline.setClock(Duration.ofDays(-1));

    assertThat(world.within(GRACE.multipliedBy(2), pod.mounts::isEmpty)).isTrue();
  }

  @Test
  void aClockThatIsSetForwardShortensNoTimer() {
    ModelPod pod = world.pod(GONE);
    world.start().pass(GRACE.plusSeconds(1));

    world.timeline.setClock(Duration.ofDays(1));
    world.node.tableChanged();
    world.api.set(pod, GONE);

    assertComesAfter(RETENTION.minusSeconds(1), () -> !pod.directory);
  }

  @Test
  void theNodesLabelStopsACleaningControllerAndStartsItAgain() {
    ModelPod pod = world.pod(RUNNING);
    world.start().pass(ofSeconds(1));

    world.api.label(Optional.of(Mode.OBSERVE));
    world.api.set(pod, GONE);
    world.pass(ofHours(3));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.UNMOUNT_STUCK);
    assertThat(world.invariants.attempts).isZero();
    world.api.label(Optional.empty());

    assertThat(world.within(MARGIN, pod.mounts::isEmpty)).isTrue();
    assertComesAfter(RETENTION, () -> !pod.directory);
  }

  private void assertComesAfter(Duration delay, BooleanSupplier condition) {
    assertThat(world.within(delay.minus(MARGIN), condition))
        .as("too early:%n%s", world.timeline.trace())
        .isFalse();
    assertThat(world.within(MARGIN.multipliedBy(2), condition))
        .as("in time:%n%s", world.timeline.trace())
        .isTrue();
  }
}
