package io.sandsweep.simulation;

import static io.sandsweep.simulation.ModelApi.Status.GONE;
import static io.sandsweep.simulation.ModelApi.Status.RUNNING;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.reconcile.plan.Policy;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How often the node is looked at, while nothing can be done or nothing needs to be. */
class QuietTest {
  private final Simulation world = new Simulation(1, true);

  QuietTest() {
    world.settings = Simulation.settings(Mode.CLEAN, Allowance.NONE, ofHours(1));
  }

  @Test
  void watchedHoldersCostOneLookAMinuteForAllTheirPods() {
    List<ModelPod> pods = Stream.generate(() -> world.pod(GONE)).limit(110).toList();
    pods.forEach(pod -> pod.holder = true);
    world.start().pass(ofMinutes(1));
    world.invariants.calls.clear();

    world.pass(ofMinutes(10));
    assertThat(calls("inspection")).isBetween(10, 20);
    assertThat(calls("search")).isBetween(1, 3);

    world.release(pods.get(7));
    assertThat(world.within(ofMillis(50), pods.get(7).mounts::isEmpty)).isTrue();
  }

  @Test
  void aReleaseThatNobodyAnnouncesIsFoundWithinAMinute() {
    ModelPod pod = world.pod(GONE);
    pod.holder = true;
    world.start().pass(ofMinutes(2));

    pod.holder = false;
    assertThat(world.within(ofSeconds(61), pod.mounts::isEmpty)).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"TASK", "FILE"})
  void aShellsChildrenWakeNothingAndItsOwnExitDoes(HolderKind how) {
    ModelPod pod = world.pod(GONE);
    pod.task = how == HolderKind.TASK;
    pod.holder = how == HolderKind.FILE;
    pod.childHow = how;
    world.start();
    startChildren(pod, ofMinutes(1));
    world.invariants.calls.clear();

    startChildren(pod, ofMinutes(10));
    assertThat(calls("inspection")).isLessThanOrEqualTo(11);
    assertThat(calls("search")).isLessThanOrEqualTo(3);

    pod.childHow = null;
    world.release(pod);
    // The grace does not run while the pod is in use.
    Duration grace = how == HolderKind.TASK ? Simulation.GRACE : Duration.ZERO;
    assertThat(world.within(grace.plusMillis(50), pod.mounts::isEmpty)).isTrue();
  }

  @Test
  void holdersThatKeepHandingOverGetAFewSearchesAMinute() {
    ModelPod pod = world.pod(GONE);
    pod.childHow = HolderKind.FILE;
    world.start();
    startChildren(pod, ofMinutes(10));
    assertThat(calls("search")).isBetween(10, 70);

    pod.childHow = null;
    world.release(pod);
    assertThat(world.within(ofSeconds(31), pod.mounts::isEmpty)).isTrue();
  }

  @Test
  void aChangeDuringASlowSurveyDoesNotAskForAnotherAtOnce() {
    world.pod(RUNNING);
    // Surveys this slow come a minute apart.
    world.surveyDelay = ofMillis(100);
    world.start().pass(ofSeconds(1));
    for (int change = 0; change < 15_000; change++) {
      world.node.tableChanged();
      world.pass(ofMillis(20));
    }

    assertThat(calls("survey")).isBetween(5, 8);
  }

  @Test
  void onALargeNodeTheResyncsSurveyIsTheOnlyOneForRoutineChanges() {
    world.pod(RUNNING);
    startWithSlowSurveys(ofMinutes(1));
    world.invariants.calls.clear();

    for (int change = 0; change < 600; change++) {
      world.node.tableChanged();
      world.pass(ofSeconds(1));
    }

    assertThat(calls("survey")).isBetween(9, 11);
    assertThat(calls("inspection")).isEqualTo(calls("survey"));
  }

  @Test
  void podsThatTheOrchestratorRemovesHurryNoSurvey() {
    world.pod(RUNNING);
    startWithSlowSurveys(ofHours(1));
    int before = calls("survey");

    for (int job = 0; job < 30; job++) {
      ModelPod pod = world.pod(RUNNING);
      world.pass(ofMillis(200));
      world.api.set(pod, GONE);
      world.pass(ofMillis(800));
      pod.mounts.clear();
      pod.directory = false;
      world.node.tableChanged();
    }

    assertThat(calls("survey")).isEqualTo(before);
  }

  @Test
  void aPodThatEndsBeforeItsFirstSurveyAndRemainsIsSurveyedWithin15Seconds() {
    world.pod(RUNNING);
    startWithSlowSurveys(ofHours(1));
    int before = calls("survey");

    world.api.set(world.pod(RUNNING), GONE);

    assertThat(world.within(ofMillis(15_100), () -> calls("survey") > before)).isTrue();
  }

  @Test
  void whileAPodIsStuckNoNewsWaitsLongerThan15Seconds() {
    ModelPod stuck = world.pod(GONE);
    stuck.holder = true;
    startWithSlowSurveys(ofHours(1));
    world.pass(ofSeconds(70));
    assertThat(world.reports.findingsOf(stuck)).isNotEmpty();

    stuck.mounts.clear();
    world.node.tableChanged();

    assertThat(world.within(ofSeconds(16), () -> world.reports.findingsOf(stuck).isEmpty()))
        .isTrue();
  }

  /** With the default timers. It returns just after a survey, with the next a minute away. */
  private void startWithSlowSurveys(Duration resync) {
    Policy policy =
        Simulation.settings(Mode.CLEAN, ofMinutes(3), Allowance.NONE, ofHours(1)).policy();
    world.settings =
        new Settings(
            policy, ofMinutes(1), resync, OptionalInt.empty(), 1, Settings.Role.CONTROLLER);
    world.surveyDelay = ofMillis(200);
    world.start();
    for (int change = 0; change < 5000 && calls("survey") < 3; change++) {
      world.node.tableChanged();
      world.pass(ofMillis(100));
    }
    world.pass(ofSeconds(1));
  }

  @Test
  void churnAmongWantedPodsIsSurveyedSeldomAndDelaysNoTeardownByMuch() {
    ModelPod pod = world.pod(RUNNING);
    world.start().pass(ofSeconds(1));
    for (int change = 0; change < 6000; change++) {
      world.node.tableChanged();
      world.pass(ofMillis(100));
    }
    // A survey takes about 2 ms here, and all of them a five-hundredth of the time.
    assertThat(calls("survey")).isBetween(100, 700);

    world.api.set(pod, GONE);
    Duration grace = Simulation.GRACE;
    assertThat(world.within(grace.plus(grace.dividedBy(4)).plusMillis(50), pod.mounts::isEmpty))
        .isTrue();
  }

  @Test
  void changesOfTheTableInAFloodShareOneSurvey() {
    world.disk.stalls = true;
    List<ModelPod> pods = Stream.generate(() -> world.pod(GONE)).limit(2000).toList();
    world.start().pass(Simulation.GRACE.plusSeconds(1));
    assertThat(pods).allMatch(pod -> !pod.mounts.isEmpty());
    world.invariants.calls.clear();

    for (int change = 0; change < 50; change++) {
      world.node.tableChanged();
      world.pass(ofMillis(100));
    }

    assertThat(calls("survey")).isEqualTo(1);
  }

  private void startChildren(ModelPod pod, Duration period) {
    for (long child = 0; child < period.toMillis() / 200; child++) {
      pod.children++;
      world.node.usersChanged(pod);
      world.pass(ofMillis(200));
    }
  }

  private int calls(String kind) {
    return world.invariants.calls.getOrDefault(kind, 0);
  }
}
