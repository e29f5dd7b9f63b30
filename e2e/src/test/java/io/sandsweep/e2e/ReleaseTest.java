package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.CsiDriver.GET_INFO;
import static io.sandsweep.e2e.node.CsiDriver.UNSTAGE;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.Loop;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Staging;
import io.sandsweep.e2e.node.TestNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code sandsweep release}. */
class ReleaseTest {
  private static final String HANDLE = "vol-7";

  /** kubernetes#121937. */
  @Test
  void volumeThatTheKubeletHasForgottenIsUnstagedOnceNothingUsesIt(TestNode node) {
    var driver = CsiDriver.start(node);
    var pod = node.runningPod().unmountedCsi("data");
    var handle = pod.handle("data");
    var staging = Staging.mount(node, handle);
    pod.mount("data").bind(staging);
    node.volumesInUse(handle);
    var container =
        node.process("app").inPrivateNamespace().bind(staging, node.path("data").mkdirs());

    assertThat(node.json("release", handle))
        .isStuck()
        .prints("not cordoned", "volumesInUse names it", pod.name() + " has a record")
        .prints("also mounted at " + pod.mount("data"))
        .prints(node.path("data") + " in the mount namespace of pid " + container.pid());

    container.exit();
    pod.mount("data").unmount();
    node.host().exec("rm", "-r", pod.forceDelete().directory());
    node.volumesInUse();
    cordon(node);
    node.process("monitor").inSlaveNamespace();
    assertThat(node.cli("release", "--dry-run", staging)).isDone().prints("would be unstaged");
    assertThat(node.cli("release", "--mode=observe", handle)).isStuck().logs("the mode is observe");
    assertThat(driver.calls(UNSTAGE)).isEmpty();

    assertThat(node.cli("release", handle)).isDone();
    assertThat(staging).isNotMounted();
    assertThat(driver.calls(UNSTAGE)).containsExactly(handle + " " + staging);
    assertThat(node.json("history").column("entries", "step")).containsExactly("unstage");
  }

  @Test
  void onlyTheModeOptionOverridesTheNodesLabel(TestNode node) {
    CsiDriver.start(node);
    var staging = Staging.mount(node, HANDLE);
    cordon(node);
    node.editNode(it -> it.withObject("/metadata/labels").put("sandsweep/mode", "observe"));

    assertThat(node.cli("release", HANDLE)).isStuck().prints("label", "add --mode clean");
    assertThat(staging).isMounted();

    assertThat(node.cli("release", "--mode=clean", HANDLE)).isDone();
    assertThat(staging).isNotMounted();
  }

  @Test
  void newPodStopsItBeforeTheCallAndIsReportedAfterIt(TestNode node) {
    var driver = CsiDriver.start(node).answers(GET_INFO, "HANG").answers(UNSTAGE, "HANG");
    var staging = Staging.mount(node, HANDLE);
    cordon(node);

    var early = node.start("release", HANDLE);
    eventually(() -> assertThat(driver.calls(GET_INFO)).hasSize(1));
    var pod =
        node.startingPod()
            .edit(
                object ->
                    object
                        .withObject("/spec")
                        .putArray("volumes")
                        .addObject()
                        .putObject("persistentVolumeClaim"));
    driver.answers(GET_INFO, "OK").answers(UNSTAGE, "OK");
    assertThat(early.await()).isStuck().prints("left alone", pod.name() + " is starting");
    assertThat(staging).isMounted();

    pod.forceDelete();
    driver.answers(UNSTAGE, "HANG");
    var late = node.start("release", HANDLE);
    eventually(() -> assertThat(driver.calls(UNSTAGE)).hasSize(1));
    node.volumesInUse(HANDLE);
    driver.answers(UNSTAGE, "OK");
    assertThat(late.await()).isStuck().prints("VolumeNotStaged", "volumesInUse names it");
  }

  @Test
  void doubtAFailingDriverAndStrandedFilesEachLeaveItAsItIs(TestNode node) {
    var driver = CsiDriver.start(node).answers(UNSTAGE, "INTERNAL iscsiadm: session is busy");
    var staging = Staging.mount(node, HANDLE);
    cordon(node);

    assertThat(node.cli("release", "vol-8")).isRefused("vol-8");
    assertThat(node.cli("release", HANDLE)).isStuck().prints("INTERNAL: iscsiadm: session is busy");

    staging.unmount();
    node.volumeWithCanaries(staging);
    var nameless = node.runningPod().csi("data", node.volumeWithCanaries());
    nameless.volData("data").write("{");
    assertThat(node.cli("release", HANDLE))
        .isStuck()
        .prints("holds files", "a volume with no record");

    node.editNode(object -> object.withObject("/status/nodeInfo").put("bootID", "another"));
    assertThat(node.cli("release", HANDLE)).exitedWith(3).prints("boot id");
    assertThat(driver.calls(UNSTAGE)).hasSize(1);
  }

  @Test
  void driversWordIsCheckedAndAnAmbiguousNameOrABlockRecordIsRefused(TestNode node) {
    var driver = CsiDriver.start(node);
    var staging = Staging.mount(node, HANDLE).mountTmpfs("1m");
    cordon(node);

    assertThat(node.cli("release", HANDLE)).isStuck().prints("answered OK", "still mounted");

    var csi = node.kubeletRoot().resolve("plugins/kubernetes.io/csi");
    String record = staging.parent().resolve("vol_data.json").read();
    csi.resolve("pv/pv-7/vol_data.json").write(record);
    assertThat(node.cli("release", HANDLE)).isRefused("several volumes");

    csi.resolve("volumeDevices/pv-7/data/vol_data.json").write(record);
    assertThat(node.cli("release", staging)).isStuck().prints("raw block volume");

    var hidden = node.runningPod().unmountedCsi("data").mount("data");
    node.process("kubelet").inPrivateNamespace().bind(node.path("disk").mkdirs(), hidden);
    assertThat(node.cli("release", staging)).exitedWith(3).prints("kubelet");
    assertThat(driver.calls(UNSTAGE)).hasSize(1);
  }

  @Test
  void namespaceOrPodsThatItCannotSeeStopIt(TestNode node) {
    Needs.program("setpriv");
    var driver = CsiDriver.start(node);
    Staging.mount(node, HANDLE);
    cordon(node);

    var prisoner = node.process("prisoner").inSlaveNamespace().chroot(node.path("jail").mkdirs());
    String release = "setpriv --bounding-set -sys_chroot \"$0\" release " + HANDLE;
    var result = node.host().start(node.variables(), "sh", "-c", release, TestNode.builtLauncher());
    assertThat(result.await()).isStuck().prints(prisoner.pid() + ", which cannot be examined");

    prisoner.exit();
    for (int i = 0; i <= 10_000; i++) {
      var pod = Json.object();
      pod.putObject("metadata").put("namespace", "a").put("name", "p" + i).put("uid", "p" + i);
      pod.putObject("spec").put("nodeName", TestNode.NAME);
      node.api().put(Resource.PODS, pod);
    }
    assertThat(node.cli("release", HANDLE)).exitedWith(3).prints("too many pods");
    assertThat(driver.calls(UNSTAGE)).isEmpty();
  }

  @Test
  void holderThatTheDriversUnmountWouldNotNoticeStopsIt(TestNode node) {
    var driver = CsiDriver.start(node);
    var staging = Staging.mount(node, HANDLE);
    staging.resolve("layer/file").write("data");
    cordon(node);

    var bind = node.path("old-bind").bind(staging);
    var writer = node.process("writer").run("exec 3>>" + bind.resolve("layer/file"));
    node.host().exec("umount", "--lazy", bind);
    assertThat(node.cli("release", HANDLE)).isStuck().prints("detached mount", writer);
    writer.exit();

    var inCopy = node.process("backup").inPrivateNamespace().cd(staging);
    assertThat(node.cli("release", HANDLE)).isStuck().prints("in use", inCopy);
    inCopy.exit();

    var merged = node.path("merged").mkdirs();
    var link = node.path("link").symlinkTo(staging);
    for (Object layer : List.of(link.resolve("layer"), "layer")) {
      String options = "lowerdir=" + layer + ":" + node.path("empty").mkdirs();
      node.host().sh("cd \"$1\"; mount -t overlay -o \"$2\" o \"$3\"", staging, options, merged);
      assertThat(node.cli("release", HANDLE)).isStuck().prints(merged);
      merged.unmount();
    }

    assertThat(driver.calls(UNSTAGE)).isEmpty();
    assertThat(node.cli("release", HANDLE)).isDone();
  }

  @Test
  void loopDeviceThatWasAttachedThroughADetachedBindStopsIt(TestNode node) {
    var driver = CsiDriver.start(node);
    var bind = node.path("old-bind").bind(Staging.mount(node, HANDLE));
    var loop = Loop.attach(bind.resolve("volume-7.img").write("x".repeat(4096)));
    node.host().exec("umount", "--lazy", bind);
    cordon(node);

    assertThat(node.cli("release", HANDLE)).isStuck().prints("may be in use", loop.device());

    assertThat(driver.calls(UNSTAGE)).isEmpty();
  }

  @Test
  void writerOnADiskWhoseStagingMountWasDetachedStopsIt(TestNode node) {
    Needs.program("mkfs.ext4");
    var driver = CsiDriver.start(node);
    var staging = Staging.mount(node, HANDLE);
    staging.unmount();
    var image = node.path("disk.img");
    node.host().sh("truncate -s 8M \"$1\"; mkfs.ext4 -q \"$1\"", image);
    node.host().exec("mount", Loop.attach(image).device(), staging);
    var writer = node.process("writer").run("exec 3>>" + staging.resolve("file"));
    node.host().exec("umount", "--lazy", staging);
    cordon(node);

    assertThat(node.cli("release", HANDLE)).isStuck().prints("may be this volume", writer);

    assertThat(driver.calls(UNSTAGE)).isEmpty();
  }

  private static void cordon(TestNode node) {
    node.editNode(object -> object.withObject("/spec").put("unschedulable", true));
  }
}
