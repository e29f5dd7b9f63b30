package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Loop;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import org.junit.jupiter.api.Test;

/** Raw block volumes, whose binds lie outside the pod's directory. */
class BlockVolumeTest {

  /** kubernetes#109132. */
  @Test
  void onlyTheDeadPodsLoopIsDetachedAndThenItsBinds(TestNode node) {
    var image = node.path("disk.img").write("the only copy".repeat(1000));
    var disk = Loop.attach(image);
    var dead = node.gonePod();
    var deadLock = publish(node, disk, dead);
    var live = node.runningPod();
    var liveLock = publish(node, disk, live);
    var bare = node.gonePod();
    var bareLock = publish(node, disk, bare);
    node.host().exec("rm", "-r", bare.directory());
    var reader = node.process("blkid").open(bareLock.device());

    var result = node.clean("--allow=lazy", "--escalate-after=0s", "--timeout=4s");

    assertThat(dead).isRemoved();
    assertThat(deadLock.isAttached()).isFalse();
    assertThat(result.column("changes", "step"))
        .containsOnlyOnce("detach_loop")
        .doesNotContain("lazy");
    assertThat(result.status(bare)).contains(bareLock.device().toString(), "EBUSY");

    reader.exit();
    assertThat(node.clean()).isDone();
    assertThat(bare).isRemoved();
    assertThat(liveLock.isAttached()).isTrue();
    assertThat(node.host().mountPoints()).filteredOn(point -> point.endsWith(live.id())).hasSize(2);
    assertThat(image).hasContent("the only copy".repeat(1000));
  }

  /** As the driver and the kubelet do. Returns the loop device that locks the volume. */
  private static Loop publish(TestNode node, Loop disk, TestPod pod) {
    var devices = node.kubeletRoot().resolve("plugins/kubernetes.io/csi/volumeDevices");
    var published = devices.resolve("publish/pv-1/" + pod.id()).bind(disk.device());
    pod.directory().resolve("volumeDevices/kubernetes.io~csi/pv-1").symlinkTo(published);
    return Loop.attach(devices.resolve("pv-1/dev/" + pod.id()).bind(published));
  }
}
