package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Staging;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import org.junit.jupiter.api.Test;

/** What is cleared within the grace, in the shapes that the real cluster's tests do not have. */
class ObstaclesTest {
  @Test
  void foreignMountsGoAndTheKubeletsOwnStay(TestNode node) {
    var pod =
        node.terminatingPod()
            .csi("data", node.volumeWithCanaries())
            .emptyDir("work")
            .secret("token");
    pod.mount("work").bind(node.volumeWithCanaries().directory());
    var inSecret = pod.mount("token").resolve("share").bind(node.volumeWithCanaries().directory());

    runUntil(node, "unmount");

    assertThat(pod.mount("work")).isNotMounted();
    assertThat(inSecret).isNotMounted();
    assertThat(pod.mount("token")).isMounted();
    assertThat(pod.mount("data")).isMounted();
  }

  @Test
  void theCopyBelowAStagingMountGoesOnlyIfNoOtherPodHasTheVolume(TestNode node) {
    var alone = node.terminatingPod();
    var sharing = node.terminatingPod();
    var running = node.runningPod();
    var unused = stageFor(node, "unused", alone);
    var used = stageFor(node, "used", sharing, running);
    var driver = node.process("driver").inSlaveNamespace();

    runUntil(node, "unmount");

    assertThat(alone.mount("data").resolve("share")).isNotMounted();
    assertThat(unused.resolve("share")).isNotMounted();
    assertThat(unused).isMounted();
    assertThat(node.host().sh("cat /proc/$1/mountinfo", driver.pid()))
        .as("the copies that would keep a driver in a container from unpublishing")
        .doesNotContain(unused + "/share", alone.mount("data") + "/share");
    assertThat(sharing.mount("data").resolve("share")).isNotMounted();
    assertThat(used.resolve("share")).isMounted();
    assertThat(running.mount("data").resolve("share")).isMounted();
  }

  @Test
  void theUnmountBelowAStagingMountReachesNoFurther(TestNode node) {
    var pod = node.terminatingPod();
    var staging = stageFor(node, "data", pod);
    var elsewhere = node.path("backup").bindRecursively(staging);

    runUntil(node, "unmount");

    assertThat(staging.resolve("share")).isNotMounted();
    assertThat(elsewhere.resolve("share")).isMounted();
  }

  @Test
  void aHeldTmpfsIsDetachedUnlessThatWouldTakeADiskAlong(TestNode node) {
    node.runningPod();
    var pod =
        node.terminatingPod()
            .secret("token")
            .secret("with-disk")
            .csi("data", node.volumeWithCanaries());
    var disk = pod.mount("with-disk").resolve("disk").bind(node.volumeWithCanaries().directory());
    var holder = node.process("agent").open(pod.mount("token").resolve("token").write("secret"));
    node.openFileIn(disk);
    node.process("other").cd(pod.mount("with-disk"));
    node.openFileIn(pod.mount("data"));

    start(node).awaitPass();

    assertThat(node.awaitEvent("Unmounted").note()).contains("\"token\"");
    assertThat(pod.mount("token")).isNotMounted();
    assertThat(disk).isMounted();
    assertThat(pod.mount("data")).isMounted();
    assertThat(node.cli("history")).prints("detach_tmpfs", holder.pidInWords());
    eventually(() -> assertThat(node.cli("holders")).prints("agent"));
  }

  @Test
  void aDriversFileStaysBesideTheRecordWhileTheVolumeIsMounted(TestNode node) {
    var pod = node.terminatingPod().csi("mounted", node.volumeWithCanaries()).volDataOnly("done");
    var inUse = pod.volData("mounted").parent().resolve("state").write("x");
    var left = pod.volData("done").parent().resolve("empty").write("");

    runUntil(node, "quarantine");

    assertThat(inUse).exists();
    assertThat(left).doesNotExist();
    assertThat(pod.volData("done")).exists();
  }

  @Test
  void aDamagedRecordIsReplacedOnlyByWhatWasSeenEarlier(TestNode node) {
    node.runningPod();
    var seen = node.runningPod().withCgroups().csi("data", node.volumeWithCanaries());
    var neverSeen = node.runningPod().withCgroups().csi("data", node.volumeWithCanaries());
    String record = seen.volData("data").read();
    neverSeen.volData("data").write("{");
    start(node).awaitPass().stop();
    seen.volData("data").write("{");
    seen.terminating();
    neverSeen.terminating();

    var controller = start(node);

    node.awaitEvent("RecordRestored");
    controller.awaitPass();
    assertThat(seen.volData("data")).hasContent(record);
    assertThat(neverSeen.volData("data")).hasContent("{");
  }

  private static Controller start(TestNode node) {
    return node.run("--grace=1h", "--resync=500ms");
  }

  /** Returns once a step of this kind has succeeded, and a full pass has followed. */
  private static void runUntil(TestNode node, String step) {
    var controller = start(node);
    eventually(
        () ->
            assertThat(
                    controller
                        .metrics()
                        .value("sandsweep_attempts_total", "step=" + step, "errno=OK"))
                .isPositive());
    controller.awaitPass();
  }

  /** Returns the staging mount, below which a share that is mounted in the first pod has a copy. */
  private static NodePath stageFor(TestNode node, String handle, TestPod... pods) {
    NodePath staging = Staging.mount(node, handle);
    for (TestPod pod : pods) {
      pod.unmountedCsi("data").mount("data").bind(staging);
    }
    pods[0].mount("data").resolve("share").bind(node.volumeWithCanaries().directory());
    assertThat(staging.resolve("share")).isMounted();
    return staging;
  }
}
