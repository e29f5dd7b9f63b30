package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.text.VerdictText;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** The grace is the kubelet's turn, and the retention is its time to call the CSI driver. */
class TimersTest {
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
  void retentionPausesWhileTheNodeIsNotReady(TestNode node) {
    var pod = node.gonePod().secret("token");
    setReady(node, "False");

    var controller = node.run("--retention=1s");
    eventually(() -> assertThat(controller.log()).contains(VerdictText.nodeIsNotReady()));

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
