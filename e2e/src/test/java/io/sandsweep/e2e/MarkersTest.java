package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When a marker comes and goes. The real cluster's tests show what it does to the kubelet. */
class MarkersTest {
  @Test
  void anExitOnCgroupV1MarksOnlyTheVolumesAtRisk(TestNode node) {
    node.useCgroups(Cgroups.Layout.V1, Cgroups.Driver.CGROUPFS);
    var pod = node.runningPod().emptyDir("work").emptyDir("cache").unmountedCsi("data");
    pod.mount("work").resolve("share").bind(node.volumeWithCanaries().directory());
    var container = node.process("job").in(pod);
    node.run("--resync=1h");
    assertThat(markerOf(pod, "work")).doesNotExist();
    pod.mount("data").resolve("only-copy").write("x");

    container.exit();

    eventually(() -> assertThat(markerOf(pod, "work")).exists());
    eventually(() -> assertThat(markerOf(pod, "data")).exists());
    assertThat(markerOf(pod, "cache")).doesNotExist();
  }

  @Test
  void filesThatAVolumeIsMountedOverKeepTheirMarkerUntilTheyAreInTheQuarantine(TestNode node) {
    var pod = node.runningPod().unmountedCsi("data").csi("healthy", node.volumeWithCanaries());
    pod.mount("data").resolve("only-copy").write("x");
    pod.mount("data").bind(node.volumeWithCanaries().directory());
    var container = node.process("db").in(pod);
    var controller = node.run("--grace=1h", "--resync=500ms");
    node.awaitCause("CoveredFiles");

    pod.terminating();
    eventually(() -> assertThat(markerOf(pod, "data")).exists());
    controller.awaitPass();
    assertThat(markerOf(pod, "data")).exists();
    container.exit();

    node.awaitEvent("DataQuarantined");
    eventually(() -> assertThat(markerOf(pod, "data")).doesNotExist());
    assertThat(pod.mount("healthy")).isMounted();
    assertThat(controller.log()).doesNotContain(markerOf(pod, "healthy").toString(), "DataLost");
  }

  @Test
  void aSidecarThatUnmountsWhileItShutsDownIsNotHeldUp(TestNode node) {
    node.runningPod();
    var pod = node.runningPod().emptyDir("work");
    var share = pod.mount("work").resolve("share").bind(node.volumeWithCanaries().directory());
    node.process("sidecar").in(pod);
    node.run("--resync=1h");

    pod.deletedAt(Instant.now().plusSeconds(600));
    eventually(() -> assertThat(markerOf(pod, "work")).exists());
    share.unmount();

    eventually(() -> assertThat(markerOf(pod, "work")).doesNotExist());
  }

  @Test
  void aPodThatAnOperatorKeepsIsProtectedAndOtherwiseLeftAlone(TestNode node) {
    var pod = node.runningPod().emptyDir("work");
    var share = pod.mount("work").resolve("share").bind(node.volumeWithCanaries().directory());
    assertThat(node.cli("keep", pod.id())).isDone();
    var controller = node.run("--resync=500ms");

    pod.terminating();

    eventually(() -> assertThat(markerOf(pod, "work")).exists());
    controller.awaitPass();
    assertThat(share).isMounted();
  }

  @Test
  void observeChangesNothingAndPlansTheMarker(TestNode node) {
    var pod = node.terminatingPod().emptyDir("work");
    pod.mount("work").resolve("share").bind(node.volumeWithCanaries().directory());
    List<String> before = node.snapshot();

    node.run("--mode=observe", "--resync=500ms").awaitPass();

    eventually(() -> assertThat(node.json("plan")).prints("\"protect\"", markerOf(pod, "work")));
    assertThat(node.snapshot()).isEqualTo(before);
  }

  @Test
  void cleanRemovesAMarkerThatAnAgentHasLeft(TestNode node) {
    var pod = node.terminatingPod().unmountedCsi("data");
    pod.mount("data").resolve("only-copy").write("x");
    markerOf(pod, "data").write("");

    assertThat(node.clean(pod.id())).isDone();

    assertThat(markerOf(pod, "data")).doesNotExist();
    assertThat(node.json("quarantine", "list").json().get("entries")).hasSize(1);
  }

  @Test
  void filesThatADriverDeletesAreReportedLostAndNotResolved(TestNode node) {
    node.runningPod();
    var pod = node.runningPod().unmountedCsi("data");
    pod.mount("data").resolve("only-copy").write("x");
    var container = node.process("db").in(pod);
    var controller = node.run("--mode=observe", "--stuck-after=0s", "--resync=500ms");
    assertThat(node.awaitEvent("VolumeNotMounted").note()).contains(pod.mount("data").toString());

    node.host().exec("rm", "-r", pod.mount("data"));
    container.exit();

    assertThat(node.awaitEvent("DataLost").note()).contains(pod.mount("data").toString());
    controller.awaitMetric(0, "sandsweep_findings", "kind=VolumeNotMounted").awaitPass();
    controller.awaitMetric(1, "sandsweep_data_losses_total");
    assertThat(controller.log()).doesNotContain("Resolved");
    Wait.throughout(
        Duration.ofSeconds(1),
        () -> assertThat(node.api().events()).extracting(Event::reason).doesNotContain("Resolved"));
  }

  private static NodePath markerOf(TestPod pod, String volume) {
    return pod.directory()
        .resolve("volume-subpaths/" + volume + "/.sandsweep-protects-this-volume");
  }
}
