package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** For these plugins, a pod's bind is the kubelet's only way to the device. */
class InTreeVolumesTest {
  @Test
  void bindsAreReportedAndGoOnlyWhenThePodIsNamed(TestNode node) {
    var pod = node.gonePod().secret("token");
    var binds =
        Stream.of("iscsi", "fc", "rbd")
            .map(
                plugin ->
                    pod.volumeDirectory(plugin, "pv").bind(node.volumeWithCanaries().directory()))
            .toList();

    node.run("--stuck-after=0s", "--allow=lazy", "--escalate-after=0s");

    eventually(
        () ->
            assertThat(node.api().events("UnmountStuck"))
                .anyMatch(
                    event ->
                        event.cause().equals("InTreeBind")
                            && event
                                .note()
                                .contains(
                                    "sandsweep clean --node node-1 --lift-guards -n shop db-0")));
    assertThat(node.clean()).isStuck();
    assertThat(pod.mount("token")).isNotMounted();
    assertThat(binds).allMatch(NodePath::isMounted);

    assertThat(node.clean(pod.id())).isDone();
    assertThat(pod).isRemoved();
  }
}
