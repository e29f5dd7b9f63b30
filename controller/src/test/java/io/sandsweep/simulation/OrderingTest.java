package io.sandsweep.simulation;

import static io.sandsweep.simulation.ModelApi.Status.GONE;
import static io.sandsweep.simulation.ModelApi.Status.RUNNING;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Mode;
import io.sandsweep.model.Reason;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.reconcile.state.Authorization;
import io.sandsweep.store.KeepMark;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What waits for what. The {@link Invariants} are checked throughout each of these too. */
class OrderingTest {
  private final Simulation world = new Simulation(1, true);

  @Test
  void aRetryBehindASilentWatchReadsAgainAfterThirtySeconds() {
    ModelPod pod = world.pod(GONE);
    pod.holder = true;
    world.start().pass(Duration.ofSeconds(5));
    world.api.setWatch(ModelApi.Watch.SILENT);
    world.api.set(pod, ModelApi.Status.RUNNING);
    world.pass(Duration.ofSeconds(31));

    world.release(pod);

    assertThat(world.within(Duration.ofMinutes(5), pod.mounts::isEmpty)).isFalse();
  }

  @Test
  void anIdleControllerReadsOnceAndChangesNothing() {
    world.settings = Simulation.settings(Mode.CLEAN, Allowance.NONE, ofSeconds(1));
    world.pod(RUNNING);

    world.start().pass(ofHours(1));

    assertThat(world.invariants.reads).isOne();
    assertThat(world.invariants.attempts).isZero();
    assertThat(world.controller().isReady()).isTrue();
  }

  @Test
  void whileAReadHangsAFreedMountStillGoesOnARecentOne() {
    ModelPod busy = heldPod();
    ModelPod other = world.pod(RUNNING);
    world.start().pass(Duration.ofSeconds(10));
    world.api.readsHang = true;
    world.api.set(other, GONE);
    world.pass(Simulation.GRACE.plusSeconds(1));

    world.release(busy);

    assertThat(world.within(ofMillis(50), busy.mounts::isEmpty)).isTrue();
    assertThat(other.mounts).hasSize(1);
  }

  @Test
  void aMountThatAppearsDuringTheFirstReadIsNotMissed() {
    world.start();

    assertThatAnOrphanFromTheNextReadGoes();
  }

  @Test
  void aMountThatAppearsDuringTheReadThatEndsAnOutageIsNotMissed() {
    world.api.down = true;
    world.start().pass(ofMinutes(5));
    world.api.down = false;

    assertThatAnOrphanFromTheNextReadGoes();
  }

  /** The API never mentions it, and the next resync is an hour away. */
  private void assertThatAnOrphanFromTheNextReadGoes() {
    int before = world.invariants.reads;
    world.api.readsHang = true;
    assertThat(world.within(ofMinutes(1), () -> world.invariants.reads > before)).isTrue();
    ModelPod orphan = world.node.add();
    world.node.mount(orphan, orphan.root.resolve("data"));
    world.pass(ofSeconds(1));

    world.api.readsHang = false;

    assertThat(world.within(ofSeconds(15), orphan.mounts::isEmpty)).isTrue();
  }

  @Test
  void aHolderThatExitsDuringAnAttemptIsNotMissed() {
    ModelPod busy = heldPod();
    world.start().pass(ofMinutes(2));
    int before = world.invariants.failures;
    world.within(ofMinutes(1), () -> world.invariants.failures > before);

    // The call has failed, and the controller has yet to hear of it.
    world.release(busy);

    assertThat(world.within(ofMillis(50), busy.mounts::isEmpty)).isTrue();
  }

  @Test
  void retriesBackOffAndReuseTheirReadUntilTheWatchBreaks() {
    heldPod().holdsByMapping = true;
    world.start().pass(ofMinutes(10));
    int reads = world.invariants.reads;
    assertThat(reads).as("at most one in 30 s, after the first two").isBetween(10, 22);
    assertThat(world.invariants.attempts).isBetween(30, 45);

    int attempts = world.invariants.attempts;
    world.api.setWatch(ModelApi.Watch.BROKEN);
    world.pass(ofMinutes(10));

    assertThat(world.invariants.reads - reads)
        .isGreaterThanOrEqualTo(world.invariants.attempts - attempts);
  }

  @Test
  void retriesEndWhenThePodIsWantedAgain() {
    ModelPod pod = heldPod();
    world.start().pass(ofMinutes(1));
    assertThat(world.reports.findingsOf(pod)).containsExactly(Reason.UNMOUNT_STUCK);

    world.api.set(pod, RUNNING);
    world.pass(ofSeconds(1));
    world.release(pod);
    world.pass(ofHours(2));

    assertThat(pod.mounts).hasSize(1);
    assertThat(world.reports.findingsOf(pod)).isEmpty();
    assertThat(world.reports.status.queueDepth()).isZero();
  }

  @Test
  void aSilentWatchCannotStandInForTheReadOfAFirstStepOrOfARemoval() {
    ModelPod used = world.pod(GONE);
    used.boundElsewhere = true;
    ModelPod busy = heldPod();
    world.start().pass(ofMinutes(1));
    world.api.setWatch(ModelApi.Watch.SILENT);
    world.api.set(used, RUNNING);
    world.api.set(busy, RUNNING);

    world.release(used);
    world.release(busy);
    world.pass(ofHours(2));

    assertThat(used.mounts).hasSize(1);
    assertThat(busy.directory).isTrue();
  }

  @Test
  void aStalledJournalShowsInTheProbeAndItsInspectionIsNotActedOn() {
    ModelPod pod = world.pod(GONE);
    world.disk.stalls = true;
    world.start().pass(ofSeconds(10));
    pod.boundElsewhere = true;
    world.pass(ofSeconds(30));
    assertThat(world.controller().isReady()).isFalse();
    assertThat(world.reports.status.unknown())
        .isEqualTo(UnknownText.stateDirectoryHangs(Authorization.LIFETIME));
    Request request = world.clean(false, Duration.ZERO);
    assertThat(world.within(ofSeconds(2), request.result()::isDone)).isTrue();
    assertThat(request.result().join().known()).isFalse();

    world.disk.stalls = false;
    world.pass(ofMinutes(1));

    assertThat(pod.mounts).hasSize(1);
    assertThat(world.controller().isReady()).isTrue();
  }

  @Test
  void aBacklogThatOutlivedItsGroundsIsNotHeldToTheRateOfRetries() {
    List<ModelPod> pods = Stream.generate(() -> world.pod(GONE)).limit(400).toList();
    world.start().pass(ofSeconds(1));
    world.inspectionDelay = ofSeconds(31);
    world.pass(ofSeconds(150));
    assertThat(pods).noneMatch(pod -> pod.mounts.isEmpty());

    world.inspectionDelay = Duration.ZERO;
    assertThat(world.within(ofMinutes(2), () -> world.invariants.attempts > 0)).isTrue();
    world.pass(ofSeconds(1));

    assertThat(pods).allMatch(pod -> pod.mounts.isEmpty());
  }

  @Test
  void aNodeThatIsAlwaysTooSlowSaysSo() {
    ModelPod pod = world.pod(GONE);
    world.start().pass(ofSeconds(1));
    world.inspectionDelay = ofSeconds(31);

    assertThat(
            world.within(
                ofMinutes(15),
                () -> world.reports.findingsOf(pod).contains(Reason.TEARDOWN_FAILED)))
        .isTrue();
    assertThat(pod.mounts).hasSize(1);
  }

  @Test
  void aBrokenWatchStopsAStepThatIsAlreadyQueued() {
    ModelPod pod = world.pod(GONE);
    world.start().within(ofMinutes(1), () -> world.invariants.attempts > 0);

    world.api.readsHang = true;
    world.api.setWatch(ModelApi.Watch.BROKEN);
    world.pass(ofMinutes(1));

    assertThat(pod.mounts).hasSize(1);
  }

  @Test
  void aStepThatEndsAsItsSandboxIsKeptIsStillReported() {
    ModelPod pod = world.pod(GONE);
    pod.stranded = true;
    world.start().within(ofMinutes(1), () -> !pod.stranded);

    pod.keep = new KeepMark(pod.id, world.timeline.wall());
    world.pass(ofHours(2));

    assertThat(world.reports.count(pod.id, Reason.DATA_QUARANTINED)).isOne();
    assertThat(pod.directory).isTrue();
  }

  @Test
  void aHungCallHoldsUpNoOtherSandbox() {
    ModelPod hung = world.pod(GONE);
    hung.serverHangs = true;
    ModelPod other = world.pod(GONE);

    world.start().pass(ofMinutes(10));

    assertThat(other.isOnTheNode()).isFalse();
    assertThat(world.reports.findingsOf(hung)).containsExactly(Reason.UNMOUNT_STUCK);
    assertThat(world.invariants.attempts)
        .as("one for the hung mount, and two for the other pod")
        .isEqualTo(3);
  }

  @Test
  void startJitterHoldsBackTheFirstRequestButNotAnOperator() {
    ModelPod pod = world.pod(GONE);
    world.start(ofHours(2)).pass(ofHours(1));
    assertThat(world.invariants.reads).isZero();
    assertThat(world.controller().isReady()).isFalse();

    world.clean(true, ofMinutes(1), pod);

    assertThat(world.within(ofSeconds(1), () -> !pod.isOnTheNode())).isTrue();
  }

  @Test
  void nothingBeginsAfterAStop() {
    ModelPod pod = world.pod(GONE);
    world.start().within(ofMinutes(1), () -> world.invariants.attempts > 0);

    world.controller().stop(() -> {});
    world.pass(ofHours(2));

    assertThat(pod.mounts).hasSize(1);
  }

  private ModelPod heldPod() {
    ModelPod pod = world.pod(GONE);
    pod.holder = true;
    return pod;
  }
}
