package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Request;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.model.Status;
import io.sandsweep.model.text.VerdictText;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StandingsTest {
  @Test
  void scanGivesEachPodItsStandingAndChangesNothing(TestNode node) {
    var running = node.runningPod().secret("token");
    var starting = node.startingPod().secret("token");
    var shuttingDown = node.runningPod().deletedAt(Instant.now().plusSeconds(3600));
    var terminating = node.terminatingPod().secret("token");
    var succeeded = node.gonePod().finished("Succeeded").secret("token");
    var failed = node.gonePod().finished("Failed").secret("token");
    var gone = node.gonePod().secret("token");
    var movedAway =
        node.runningPod().edit(pod -> pod.withObjectProperty("spec").put("nodeName", "node-2"));
    node.api().pageSize(2);
    var before = node.snapshot();

    var scan = node.scan();

    assertThat(scan)
        .isStuck()
        .hasStanding(running, "wanted")
        .hasStanding(starting, "wanted")
        .hasStanding(shuttingDown, "wanted")
        .hasStanding(terminating, "ending")
        .hasStanding(succeeded, "ending")
        .hasStanding(failed, "ending")
        .hasStanding(gone, "gone")
        .hasStanding(movedAway, "gone");
    assertThat(text(scan.json(), "/version")).isEqualTo("1");
    assertThat(text(scan.json(), "/node")).isEqualTo(TestNode.NAME);
    assertThat(text(scan.sandbox(gone), "/name")).isEqualTo(gone.name());
    assertThat(text(scan.sandbox(gone), "/mounts/0/type")).isEqualTo("tmpfs");
    assertThat(scan.sandbox(running).get("plan")).isEmpty();
    assertThat(node.snapshot()).isEqualTo(before);
    assertThat(node.stateDir()).doesNotExist();
    assertThat(node.api().requests()).noneMatch(Request::isWrite);
  }

  @Test
  void finishedPodLosesItsMountsAndCgroupsButKeepsItsDirectory(TestNode node) {
    var pod = node.gonePod().finished("Succeeded").secret("token").emptyDir("out").withCgroups();

    assertThat(node.clean()).isDone();

    assertThat(pod).hasNoMounts().hasNoCgroups();
    assertThat(pod.mount("out").resolve("scratch")).exists();
  }

  /** kubernetes#104648. */
  @Test
  void staticPodIsUntouchedWithOrWithoutItsMirrorUntilItIsNamed(TestNode node) {
    var mirrored = node.staticPod().mirrored().secret("token");
    var unmirrored = node.staticPod().secret("token");
    var before = node.snapshot();

    assertThat(node.clean())
        .isDone()
        .hasStanding(mirrored, "wanted")
        .hasStanding(unmirrored, "unknown")
        .hasStatus(unmirrored, Status.NeedsConfirmation.class)
        .prints("`sandsweep clean --mode clean " + unmirrored.id() + "`");
    assertThat(node.snapshot()).isEqualTo(before);

    assertThat(node.clean(unmirrored.id(), "--now")).isDone();
    assertThat(unmirrored).isRemoved();
    assertThat(mirrored.mount("token")).isMounted();
  }

  @Test
  void staticPodWithAUidOfItsOwnIsRememberedWhenItsMirrorGoes(TestNode node) {
    var pod = node.gonePod().mirrored().secret("token");
    node.run("--resync=200ms").awaitPass().stop();
    pod.forceDelete();

    assertThat(node.clean()).isDone().hasStanding(pod, "unknown");

    assertThat(pod.mount("token")).isMounted();
  }

  @Test
  void staticPodWithAUidOfItsOwnIsKnownByItsNameWhenItNeverHadAMirror(TestNode node) {
    var pod = node.pod("kube-system/etcd-" + node.name()).secret("token");

    assertThat(node.clean()).hasStanding(pod, "unknown").changedNothing();
  }

  @Test
  void staticPodThatLooksDeadAndHasAMountIsReported(TestNode node) {
    var dead = node.staticPod().secret("token").csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(dead.mount("data"));
    var running = node.staticPod().secret("token");
    node.process("etcd").in(running);

    var scan = node.scan();
    node.run("--stuck-after=0s");

    assertThat(scan).isStuck();
    assertThat(scan.json().get("findings")).hasSize(1);
    assertThat(node.awaitCause("MayBeDead").note())
        .contains(holder.pidInWords(), VerdictText.mayBeStatic());
    assertThat(dead.mount("data")).isMounted();
  }

  @Test
  void aDeletionFarInTheFutureStopsNoOtherTeardown(TestNode node) {
    node.runningPod();
    for (String time : List.of("2400-01-01T00:00:00Z", "+999999999-01-01T00:00:00Z")) {
      node.runningPod()
          .edit(
              object ->
                  object
                      .withObjectProperty("metadata")
                      .put("deletionTimestamp", time)
                      .put("deletionGracePeriodSeconds", Long.MAX_VALUE));
    }
    var other = node.runningPod().secret("token");
    var controller = node.run("--resync=250ms");

    other.forceDelete();

    controller.awaitMetric(1, "sandsweep_removed_sandboxes_total").awaitPass();
  }

  @Test
  void namingAWantedPodDoesNotOverrideTheApi(TestNode node) {
    var wanted = node.runningPod().secret("token");
    var unnamed = node.gonePod().secret("token");

    assertThat(node.clean(wanted.id(), "--now")).isStuck().changedNothing();

    assertThat(wanted.mount("token")).isMounted();
    assertThat(unnamed.mount("token")).isMounted();
  }

  @Test
  void terminatingPodWithNothingLeftNamesItsFinalizers(TestNode node) {
    var pod = node.terminatingPod();
    pod.edit(
        object ->
            object.withObjectProperty("metadata").putArray("finalizers").add("example.com/backup"));
    node.host().exec("rm", "-r", pod.directory());

    assertThat(node.cli("scan")).isDone().prints(pod.name(), "example.com/backup");
  }

  @Test
  void dryRunPrintsThePlanInOrderAndChangesNothing(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries()).withCgroups();
    var before = node.snapshot();

    var plan = node.clean("--dry-run").sandbox(pod).get("plan");

    assertThat(plan.findValuesAsString("step"))
        .containsSubsequence("unmount", "remove_cgroup", "remove_directory");
    assertThat(plan.findValuesAsString("reason")).hasSize(plan.size()).noneMatch(String::isBlank);
    assertThat(node.cli("clean", "--dry-run")).prints(pod.name(), "unmount");
    assertThat(node.snapshot()).isEqualTo(before);
  }

  @Test
  void cleanInObserveModeChangesNothing(TestNode node) {
    node.gonePod().secret("token");
    var before = node.snapshot();

    assertThat(node.clean("--mode=observe", "--timeout=1s")).isStuck().changedNothing();

    assertThat(node.snapshot()).isEqualTo(before);
  }

  @Test
  void tableNamesEachHolderOnceWhetherOrNotItsPodIsStuckYet(TestNode node) {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holders = Stream.generate(() -> node.openFileIn(pod.mount("data"))).limit(5).toList();
    var recent = node.gonePod().csi("data", node.volumeWithCanaries());
    var other = node.openFileIn(recent.mount("data"));

    String scan = node.cli("scan").out();

    for (var holder : holders) {
      assertThat(scan).containsOnlyOnce(holder.inWords());
    }
    assertThat(scan)
        .containsOnlyOnce(other.inWords())
        .containsOnlyOnce("`kill " + other.pid() + "`");
    assertThat(text(node.scan().sandbox(pod), "/cause")).isEqualTo("HeldMount");
  }

  @Test
  void tableNamesThePodAndItsHolderAndKeepsEscapeSequencesInert(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.process("evil\u001b[2J").open(pod.mount("data").resolve(Volume.LOG));

    var scan = node.cli("scan");

    assertThat(scan).isStuck().prints(pod.name(), "gone", "evil", holder.pidInWords());
    assertThat(scan.out() + scan.err()).doesNotContain("\u001b");
  }
}
