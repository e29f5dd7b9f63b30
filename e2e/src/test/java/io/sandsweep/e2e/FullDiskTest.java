package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Volume;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The state directory and the kubelet's root share a tmpfs, which a pod's emptyDir fills. */
class FullDiskTest {
  @Test
  void isCleanedByARunningControllerAndByOneThatStartsOnIt(TestNode node) {
    NodePath state = smallDisk(node);
    var first = node.runningPod().emptyDir("cache").secret("token");
    var second = node.runningPod().emptyDir("cache").secret("token").unmountedCsi("data");
    Volume stranded = Volume.plantIn(second.mount("data"));
    // Nothing small that goes first may make the room.
    node.host().sh("rm -r $1/etc-hosts $1/containers $1/plugins", second.directory());
    var controller = node.run();

    fill(first);
    first.forceDelete();
    eventually(() -> assertThat(first).isRemoved());
    controller.kill();

    fill(second);
    second.forceDelete();
    node.run();
    eventually(() -> assertThat(second.mount("cache")).doesNotExist());
    // The quarantine had no room either. This spares the wait for its next try.
    assertThat(node.clean()).isDone();
    assertThat(second).isRemoved();

    NodePath quarantine = node.kubeletRoot().resolve("sandsweep-quarantine");
    assertThat(quarantine.list()).hasSize(1);
    assertThat(stranded).isIntactIn(quarantine.resolve(quarantine.list().get(0) + "/data"));
    assertThat(state.resolve("journal.jsonl").read()).contains(first.id(), second.id());
  }

  /** A start that finds no room to set aside must not give up the room that it had. */
  @Test
  void keepsItsRoomWhileSomethingElseTakesEveryFreeBlock(TestNode node) {
    NodePath state = smallDisk(node);
    var hog = node.runningPod().emptyDir("cache");
    var pod = node.runningPod().emptyDir("cache");
    node.run().kill();
    NodePath journal = state.resolve("journal.jsonl");
    // It ends on a page's boundary, so the next entry needs a block.
    node.host().sh("head -c $((8192 - $(stat -c %s $1))) /dev/zero | tr '\\0' '\\n' >>$1", journal);

    fill(hog);
    node.run();
    fill(hog);
    pod.forceDelete();

    eventually(() -> assertThat(pod).isRemoved());
  }

  private static NodePath smallDisk(TestNode node) {
    node.kubeletRoot().mountTmpfs("4m").resolve("pods").mkdirs();
    NodePath state = node.kubeletRoot().resolve("state");
    node.option("state-dir", state);
    return state;
  }

  private static void fill(TestPod pod) {
    NodePath file = pod.mount("cache").resolve("big");
    var dd = file.host().start(Map.of(), "sh", "-c", "cat /dev/zero >>$0", file).await();
    assertThat(dd).logs("No space left");
  }
}
