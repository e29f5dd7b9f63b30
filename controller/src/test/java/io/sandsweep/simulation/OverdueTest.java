package io.sandsweep.simulation;

import static io.sandsweep.simulation.ModelApi.Status.GONE;
import static io.sandsweep.simulation.ModelApi.Status.RUNNING;
import static io.sandsweep.simulation.ModelApi.Status.TERMINATING;
import static io.sandsweep.simulation.Simulation.GRACE;
import static io.sandsweep.simulation.Simulation.STUCK_AFTER;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Finding;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Finishing sandsweep's own part resolves nothing: a finding lasts until its cause has ended. */
class OverdueTest {
  private final Simulation world = new Simulation(1, true);

  @Test
  void theWarningOutlastsTheUnmountAndEndsWhenThePodLeavesTheApi() {
    ModelPod pod = world.pod(TERMINATING);
    pod.holder = true;
    world.start().pass(ofSeconds(20));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.UNMOUNT_STUCK);

    world.release(pod);
    assertThat(world.within(ofMinutes(10), () -> world.reports.findingsOf(pod).isEmpty()))
        .isFalse();
    assertThat(pod.mounts).isEmpty();
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.POD_OVERDUE);
    assertThat(world.reports.count(pod.id, Reason.UNMOUNTED)).isZero();

    world.api.set(pod, GONE);
    world.pass(ofSeconds(1));
    assertThat(world.reports.findingsOf(pod)).isEmpty();
    assertThat(world.reports.count(pod.id, Reason.UNMOUNTED)).isOne();
  }

  @Test
  void onceTheObstacleHasGoneTheKubeletGetsItsNextTryBeforeAnyWarning() {
    ModelPod pod = world.pod(TERMINATING);
    pod.holder = true;
    world.start().pass(ofMinutes(10));

    world.release(pod);
    world.pass(ofSeconds(1));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.WAITING_FOR_KUBELET);
    world.pass(ofSeconds(125));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.WAITING_FOR_KUBELET);

    world.pass(ofSeconds(25));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.POD_OVERDUE);
  }

  @Test
  void whatTheKubeletRemovesJustAfterThePodGetsNoWarningOfItsOwn() {
    ModelPod pod = world.pod(TERMINATING);
    world.api.label(Optional.of(Mode.OBSERVE));
    world.start().pass(ofMinutes(1));

    world.api.set(pod, GONE);
    world.pass(ofSeconds(2));
    assertThat(world.reports.findingsOf(pod)).isEmpty();

    world.pass(STUCK_AFTER.plusSeconds(15));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.UNMOUNT_STUCK);
  }

  @Test
  void anOutageStartsNoFindingAboutAPod() {
    ModelPod pod = world.pod(RUNNING);
    pod.mounts.clear();
    pod.directory = false;
    world.start().pass(ofSeconds(10));
    world.api.set(pod, TERMINATING);
    world.pass(ofSeconds(1));

    // The watch stays open and silent, as it does behind a load balancer.
    world.api.down = true;
    assertThat(world.within(ofSeconds(30), () -> !world.reports.findingsOf(pod).isEmpty()))
        .isFalse();
    world.api.setWatch(ModelApi.Watch.BROKEN);
    assertThat(world.within(ofMinutes(5), () -> !world.reports.findingsOf(pod).isEmpty()))
        .isFalse();

    world.api.down = false;
    world.api.setWatch(ModelApi.Watch.HEALTHY);
    assertThat(world.within(ofMinutes(1), () -> world.reports.status.unknown() == null)).isTrue();
    assertThat(
            world.within(
                STUCK_AFTER.minusSeconds(1), () -> !world.reports.findingsOf(pod).isEmpty()))
        .isFalse();
    world.pass(ofSeconds(3));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.POD_OVERDUE);
  }

  @Test
  void aPodThatHasLeftNothingIsReportedOnTimeWithoutAResync() {
    ModelPod pod = world.pod(RUNNING);
    pod.mounts.clear();
    pod.directory = false;
    world.start().pass(ofSeconds(10));

    world.api.set(pod, TERMINATING);
    assertThat(
            world.within(
                STUCK_AFTER.minusMillis(1), () -> !world.reports.findingsOf(pod).isEmpty()))
        .isFalse();
    world.pass(ofSeconds(1));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.POD_OVERDUE);
  }

  @Test
  void theAgeRunsFromTheDeletionWhateverTheCause() {
    Instant deleted = world.timeline.wall();
    world.pod(TERMINATING).holder = true;
    world.pass(ofHours(2));

    world.start().pass(ofSeconds(1));
    assertThat(world.reports.status.findings()).extracting(Finding::since).containsExactly(deleted);
    world.pass(ofSeconds(20));
    assertThat(world.reports.status.findings())
        .singleElement()
        .returns(Reason.UNMOUNT_STUCK, Finding::reason)
        .returns(deleted, Finding::since);
  }

  @Test
  void aClockThatIsSetBackEndsNoWarningAndDelaysNone() {
    ModelPod reported = world.pod(TERMINATING);
    world.start().pass(ofSeconds(20));
    ModelPod next = world.pod(TERMINATING);
    world.timeline.setClock(Duration.ofDays(-1));

    assertThat(
            world.within(
                STUCK_AFTER.plusSeconds(2), () -> world.reports.findingsOf(reported).isEmpty()))
        .isFalse();
    assertThat(world.reports.findingsOf(next)).isNotEmpty();
  }

  @Test
  void strandedFilesAreAtRiskUntilTheyAreInTheQuarantine() {
    ModelPod pod = world.pod(GONE);
    pod.mounts.clear();
    pod.stranded = true;
    world.api.label(Optional.of(Mode.OBSERVE));
    world.start().pass(GRACE.plusSeconds(1));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.DATA_AT_RISK);
    world.pass(ofMinutes(1));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.DATA_AT_RISK);

    world.api.label(Optional.empty());
    world.pass(ofSeconds(1));
    assertThat(world.reports.count(pod.id, Reason.DATA_QUARANTINED)).isOne();
    assertThat(world.reports.findingsOf(pod)).isEmpty();
  }

  @Test
  void aDirectoryWhoseRetentionIsPausedIsReported() {
    ModelPod pod = world.pod(GONE);
    world.api.ready(false);
    world.start().pass(STUCK_AFTER.plusSeconds(2));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.DIRECTORY_STUCK);

    world.api.ready(true);
    world.pass(ofSeconds(1));
    assertThat(world.reports.findingsOf(pod)).isEmpty();
  }

  @Test
  void aPodThatIsAlreadyOverdueIsInspectedWithoutWaitingForTheGrace() {
    ModelPod pod = world.pod(TERMINATING);
    pod.mounts.clear();
    pod.stranded = true;
    world.pass(ofHours(2));

    world.start().pass(ofSeconds(1));

    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.DATA_AT_RISK);
  }
}
