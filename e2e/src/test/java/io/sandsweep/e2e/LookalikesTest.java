package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Findings;
import io.sandsweep.e2e.node.Fuse;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Staging;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Layouts that look wrong and are healthy, each beside the fault that it resembles. */
class LookalikesTest {
  private TestNode node;

  @BeforeEach
  void on(TestNode given) {
    node = given;
  }

  @Test
  void layerOfCriOInWhichNothingRunsIsALeakOnlyIfItsPodHasGone() {
    layerOfCriO(1, node.runningPod());
    layerOfCriO(2, node.gonePod().finished("Succeeded"));
    var gone = node.gonePod();
    var leaked = layerOfCriO(3, gone);

    var finding = Findings.of(node).only("RuntimeMountLeft");

    assertThat(finding.field("path")).isEqualTo(leaked.toString());
    assertThat(finding.field("sandbox")).isEqualTo(gone.name());
  }

  private NodePath layerOfCriO(int number, TestPod pod) {
    var root = node.path("storage/overlay/" + ("a" + number).repeat(32) + "/merged");
    var config = Json.object();
    config.putObject("root").put("path", root.toString());
    config.putObject("annotations").put("io.kubernetes.pod.uid", pod.id());
    node.path("storage/overlay-containers/" + ("c" + number).repeat(32) + "/userdata/config.json")
        .write(config.toString());
    return root.mountTmpfs("1m");
  }

  @Test
  void boundFileInAnEmptyDirIsNotAtRiskAndHidesNoShareBesideIt() {
    var pod = node.runningPod().emptyDir("disks");
    pod.mount("disks").resolve("disk_0.img").bind(node.path("image").write("qcow2"));
    assertThat(Findings.of(node).all()).isEmpty();

    pod.mount("disks").resolve("share").bind(node.volumeWithCanaries().directory());

    Findings.of(node).only("ForeignMount");
  }

  @Test
  void sidecarsOwnFuseMountGetsNoWarningAndStillGetsItsMarker() {
    var pod = node.runningPod().emptyDir("work");
    var sidecar = fuseServedIn(pod, pod.mount("work").resolve("bucket"));
    assertThat(Findings.of(node).all()).isEmpty();

    var controller = node.run("--resync=1h");
    pod.deletedAt(Instant.now().plusSeconds(600));
    eventually(() -> assertThat(markerOf(pod, "work")).exists());
    controller.stop();

    sidecar.die();
    pod.directory().resolve("plugins/kubernetes.io~empty-dir/other/ready").write("");
    node.host().exec("rm", "-r", pod.directory().resolve("plugins/kubernetes.io~empty-dir/work"));
    assertThat(node.scan().column("findings", "kind")).doesNotContain("DataAtRisk");
  }

  @Test
  void sidecarsFuseMountHidesNoOtherMountInItsVolume() {
    var pod = node.runningPod().emptyDir("one").emptyDir("two");
    fuseServedIn(pod, pod.mount("one").resolve("a"));
    fuseServedIn(pod, pod.mount("two").resolve("a"));
    Fuse.mountAt(pod.mount("one").resolve("served-by-the-node"));
    pod.mount("two").resolve("share").bind(node.volumeWithCanaries().directory());

    assertThat(Findings.of(node).places())
        .containsExactlyInAnyOrder(
            "ForeignMount " + pod.mount("one"), "ForeignMount " + pod.mount("two"));
  }

  /** A descriptor that has no connection looks as every descriptor does before Linux 6.16. */
  @Test
  void whereTheKernelDoesNotSayWhoServesAMountOnlyOneThatIsThePodsAloneIsExcused() {
    var pod = node.runningPod().emptyDir("work");
    var bucket = Fuse.mountAt(pod.mount("work").resolve("bucket")).point();
    node.process("sidecar").in(pod).run("exec 3<>/dev/fuse");
    assertThat(Findings.of(node).all()).isEmpty();

    node.path("mnt/bucket").bind(bucket);

    Findings.of(node).only("ForeignMount");
  }

  private Fuse fuseServedIn(TestPod pod, NodePath point) {
    var fuse = Fuse.mountAt(point);
    node.host().sh("echo $1 >\"$2/cgroup.procs\"", fuse.pid(), pod.containerCgroups().get(0));
    return fuse;
  }

  @Test
  void shareOnAMemoryEmptyDirsOwnPathIsAtRiskAndIsProtected() {
    var pod = node.runningPod().emptyDir("memory");
    pod.mount("memory").mountTmpfs("1m");
    node.host().exec("mount", "-t", "ramfs", "share", pod.mount("memory"));
    node.process("sidecar").in(pod);
    assertThat(Findings.of(node).only("ForeignMount").field("kind")).isEqualTo("DataAtRisk");

    node.run("--resync=1h");
    pod.deletedAt(Instant.now().plusSeconds(600));

    eventually(() -> assertThat(markerOf(pod, "memory")).exists());
  }

  private static NodePath markerOf(TestPod pod, String volume) {
    return pod.directory()
        .resolve("volume-subpaths/" + volume + "/.sandsweep-protects-this-volume");
  }

  @Test
  void subPathHasTurnedReadOnlyOnlyIfItsVolumeWasMountedForWriting() {
    var disk = node.path("models").mountTmpfs("1m");
    node.runningPod().subPath("models", disk.resolve("bert").mkdirs());
    var view = node.path("view").bind(disk);
    node.host().exec("mount", "-o", "remount,ro", disk);
    Findings.of(node).only("TurnedReadOnly");

    view.unmount();

    assertThat(Findings.of(node).all()).isEmpty();
  }

  @Test
  void secondViewOfTheKubeletsRootIsNoHolderOfAStagingMount() {
    node.path("containerized_mounter/rootfs/kubelet").mkdirs().bindRecursively(node.kubeletRoot());
    node.volumesInUse("vol-7");
    var stray = node.path("mnt/debug").bind(Staging.mount(node, "vol-7"));

    assertThat(Findings.of(node).only("StagedForNoPod").json().get("holders"))
        .extracting(it -> Json.text(it, "/path"))
        .containsExactly(stray.toString());
  }
}
