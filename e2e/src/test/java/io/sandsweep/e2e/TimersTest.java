package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static io.sandsweep.e2e.node.Wait.throughout;

import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.TestNode;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** The grace is the kubelet's turn, and the retention is its time to call the CSI driver. */
class TimersTest {
  @Test
  void graceHoldsBackTheTeardownButNotTheWarning(TestNode node) {
    var pod = node.gonePod().secret("token");

    var controller = node.run("--grace=1h", "--stuck-after=0s", "--resync=200ms");
    node.awaitEvent("UnmountStuck");
    controller.awaitPass();

    assertThat(pod.mount("token")).isMounted();
  }

  @Test
  void cleanWaitsOutAGraceThatFitsItsTimeout(TestNode node) {
    var pod = node.gonePod().secret("token");

    assertThat(node.clean("--grace=1h", "--timeout=1s")).isStuck().changedNothing();
    var later = node.gonePod().secret("token");
    assertThat(node.clean("--grace=1s")).isDone();

    assertThat(pod).isRemoved();
    assertThat(later).isRemoved();
  }

  @Test
  void nowSkipsEveryTimerForTheNamedPodAlone(TestNode node) {
    var named = node.gonePod().secret("token");
    var other = node.gonePod().secret("token");

    assertThat(node.clean(named.id(), "--now", "--grace=1h", "--retention=1h")).isDone();

    assertThat(named).isRemoved();
    assertThat(other.mount("token")).isMounted();
  }

  @Test
  void retentionKeepsTheDirectoryAndSurvivesARestart(TestNode node) {
    var old = node.gonePod().secret("token");
    var controller = node.run("--retention=1h", "--resync=200ms");
    eventually(() -> assertThat(old).hasNoMounts());
    throughout(Duration.ofSeconds(3), () -> assertThat(old.etcHosts()).exists());
    controller.awaitPass().stop();
    var fresh = node.gonePod();

    var scan = node.scan("--retention=2s");
    assertThat(scan.sandbox(old).get("due").asBoolean()).isTrue();
    assertThat(scan.sandbox(fresh).get("due").asBoolean()).isFalse();

    node.run("--retention=2s", "--resync=1h");
    eventually(() -> assertThat(old).isRemoved());
    eventually(() -> assertThat(fresh).isRemoved());
  }

  @Test
  void retentionPausesWhileTheNodeIsNotReady(TestNode node) {
    var pod = node.gonePod().secret("token");
    setReady(node, "False");

    node.run("--retention=1s", "--resync=200ms");
    eventually(() -> assertThat(pod).hasNoMounts());
    throughout(Duration.ofSeconds(3), () -> assertThat(pod.etcHosts()).exists());

    setReady(node, "True");
    eventually(() -> assertThat(pod).isRemoved());
  }

  @Test
  void retentionPausesWhileThePodsDriverIsNotRegistered(TestNode node) {
    var withVolume = node.gonePod().volDataOnly("data");
    var without = node.gonePod();
    node.editNode(object -> object.withObjectProperty("metadata").remove("annotations"));

    var controller = node.run("--retention=1s", "--resync=200ms");
    eventually(() -> assertThat(without).isRemoved());
    controller.awaitPass();
    assertThat(withVolume.volData("data")).exists();

    node.api().put(Resource.NODES, TestNode.nodeObject(TestNode.NAME));
    eventually(() -> assertThat(withVolume).isRemoved());
  }

  private static void setReady(TestNode node, String status) {
    node.editNode(
        object ->
            object
                .withObject("/status/conditions/0")
                .put("status", status)
                .put(
                    "lastTransitionTime",
                    Instant.ofEpochSecond(Instant.now().getEpochSecond()).toString()));
  }
}
