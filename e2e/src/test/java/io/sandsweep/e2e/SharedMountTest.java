package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import org.junit.jupiter.api.Test;

/** Two pods bind one directory, and a second mount on one of them has propagated to the other. */
class SharedMountTest {
  @Test
  void podsThatShareAMountGoTogetherOnceBothMay(TestNode node) {
    var first = node.gonePod();
    var second = node.gonePod();
    share(node, first, second);
    var container = node.process("postgres").in(second);
    var controller = node.run("--stuck-after=0s", "--resync=1h");

    assertThat(node.awaitCause("SharedMount").note()).contains(second.mount("data").toString());
    controller.awaitMetric(0, "sandsweep_removed_sandboxes_total");
    assertThat(layersOf(node, second)).isEqualTo(2);

    container.exit();
    eventually(() -> assertThat(first).isRemoved());
    eventually(() -> assertThat(second).isRemoved());
  }

  @Test
  void podThatIsNotInTheBatchKeepsItsMount(TestNode node) {
    var first = node.gonePod();
    var second = node.gonePod();
    share(node, first, second);

    assertThat(node.clean(first.id(), "--timeout=1s")).isStuck().changedNothing();

    assertThat(layersOf(node, second)).isEqualTo(2);
  }

  private static void share(TestNode node, TestPod first, TestPod second) {
    NodePath origin = node.path("origin").mountTmpfs("1m");
    first.unmountedCsi("data").mount("data").bind(origin);
    second.unmountedCsi("data").mount("data").bind(origin);
    origin.unmount();
    first.mount("data").bind(node.volumeWithCanaries().directory());
  }

  private static long layersOf(TestNode node, TestPod pod) {
    return node.host().mountPoints().stream().filter(pod.mount("data").toString()::equals).count();
  }
}
