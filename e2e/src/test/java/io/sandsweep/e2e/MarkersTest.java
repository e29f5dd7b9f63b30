package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Needs;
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

  /** A seccomp filter hands each fsync to a supervisor, which stops answering when it is told. */
  @Test
  void aMarkerIsJournaledAndPlacedWhileEveryFsyncHangs(TestNode node) {
    Needs.program("python3");
    String script =
        """
        import ctypes, fcntl, os, struct, sys, time
        seccomp, fsync = {"x86_64": (317, 74), "aarch64": (277, 82)}[os.uname().machine]
        load, jump_if_equal, answer, allow, notify = 0x20, 0x15, 0x06, 0x7FFF0000, 0x7FC00000
        receive, send, go_on = 0xC0502100, 0xC0182101, 1
        rules = [(load, 0, 0, 0), (jump_if_equal, 0, 1, fsync), (answer, 0, 0, notify), (answer, 0, 0, allow)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
        calls = ctypes.CDLL(None).syscall(seccomp, 1, 8, struct.pack("HP", len(rules), ctypes.addressof(code)))
        assert calls > 0
        if os.fork():
            os.execv(sys.argv[2], sys.argv[2:])
        for _ in range(1000):
            fcntl.ioctl(calls, receive, call := bytearray(80))
            deadline = time.monotonic() + 120
            while os.path.exists(sys.argv[1]) and time.monotonic() < deadline:
                open(sys.argv[1] + ".now", "w").close()
                time.sleep(0.05)
            fcntl.ioctl(calls, send, call[:8] + struct.pack("qiI", 0, 0, go_on))
        """;
    var pod = node.runningPod().emptyDir("work");
    pod.mount("work").resolve("share").bind(node.volumeWithCanaries().directory());
    node.process("db").in(pod);
    var hangs = node.path("fsync-hangs");
    var launcher = TestNode.builtLauncher();
    node.controller(
            node.host().start(node.variables(), "python3", "-c", script, hangs, launcher, "run"))
        .awaitReady();
    hangs.write("");
    // Its teardown is saved and journaled, so the store's thread is the first to hang.
    var other = node.gonePod().secret("token");
    eventually(() -> assertThat(node.path("fsync-hangs.now")).exists());
    // The journal is full, so the marker's entry must also begin a new file.
    var journal = node.stateDir().resolve("journal.jsonl");
    node.host().exec("sh", "-c", "yes '' | head -c 16M >>\"$0\"", journal);

    pod.terminating();

    eventually(() -> assertThat(markerOf(pod, "work")).exists());
    assertThat(node.json("history", pod.id()).column("entries", "step")).containsExactly("protect");
    assertThat(node.stateDir().resolve("journal.1.jsonl")).exists();
    assertThat(other.mount("token")).isMounted();
    node.host().exec("rm", hangs);
    eventually(() -> assertThat(other.mount("token").isMounted()).isFalse());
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
