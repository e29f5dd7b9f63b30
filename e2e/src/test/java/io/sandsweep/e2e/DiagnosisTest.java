package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static io.sandsweep.e2e.node.Wait.throughout;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** An overdue pod has one finding, which gives the first cause in the kubelet's own order. */
class DiagnosisTest {
  private static final String KILL_FAILS =
      "error killing pod: failed to \"%s\" with error: \"rpc error: code = Unknown desc = %s\"";

  private TestNode node;

  @BeforeEach
  void aNodeThatObserves(TestNode node) {
    this.node = node.option("mode", "observe");
  }

  @Test
  void whileTheNetworkCannotBeRemovedAHeldVolumeIsNotReported() {
    var pod = node.terminatingPod().secret("token").csi("data", node.volumeWithCanaries());
    node.openFileIn(pod.mount("data"));
    kubeletSays(
        pod, "FailedKillPod", KILL_FAILS.formatted("KillPodSandbox", "pool is \033[2J`locked`"));

    run();

    assertThat(onlyWarning(pod, "NetworkTeardownFails").note())
        .contains("pool is \\x1b[2J'locked'");
    assertThat(node.scan().column("findings", "cause")).containsExactly("NetworkTeardownFails");
    assertThat(node.json("bundle", pod.name()).out())
        .contains("NetworkTeardownFails", "CNI")
        .doesNotContain("pool is");
  }

  @Test
  void failedKillOfAPodThatHasSinceFinishedIsHistory() {
    var pod = node.terminatingPod().finished("Failed").csi("data", node.volumeWithCanaries());
    node.openFileIn(pod.mount("data"));
    kubeletSays(pod, "FailedKillPod", KILL_FAILS.formatted("KillContainer", "timed out"));

    assertThat(node.scan().column("findings", "cause")).containsExactly("HeldMount");
  }

  /** containerd#5708. */
  @Test
  void runningContainerWithNoProcessIsTheRuntimesMistake() {
    var pod = node.terminatingPod().running().withCgroups().secret("token");
    kubeletSays(pod, "FailedKillPod", KILL_FAILS.formatted("KillContainer", "timed out"));

    run();

    onlyWarning(pod, "ContainerHasNoProcess");
  }

  @Test
  void volumesThatTheKubeletHasNotBegunAreNotBlamedOnTheDriver() {
    node.terminatingPod().secret("token").csi("data", node.volumeWithCanaries());

    assertThat(node.scan().column("findings", "cause")).containsExactly("VolumesNotBegun");
  }

  @Test
  void silentKubeletComesBeforeAllElse() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    node.openFileIn(pod.mount("data"));
    node.editNode(
        it ->
            it.withObject("/status")
                .putArray("conditions")
                .addObject()
                .put("type", "Ready")
                .put("status", "Unknown"));

    assertThat(node.scan().column("findings", "cause")).containsExactly("KubeletSilent");
  }

  @Test
  void driverThatIsDownIsNamedWithItsPodWhileTheVolumeIsStillMounted() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    node.pod("kube-system/csi-node-x7k2p")
        .running()
        .edit(
            it ->
                Stream.of("plugins_registry", "plugins/" + TestNode.DRIVER)
                    .forEach(
                        path ->
                            it.withArray("/spec/volumes")
                                .addObject()
                                .putObject("hostPath")
                                .put("path", "/var/lib/kubelet/" + path)));
    CsiDriver.start(node).crash();

    run();

    assertThat(onlyWarning(pod, "DriverDown").note())
        .contains("`kubectl logs -n kube-system csi-node-x7k2p");
  }

  @Test
  void obstacleThatOnlyAFullPassShowsEndsWithItsPod() {
    var pod = node.terminatingPod().unmountedCsi("data").withCgroups();
    CsiDriver.start(node).crash();
    node.run("--stuck-after=5s", "--resync=1h");
    onlyWarning(pod, "DriverDown");

    pod.forceDelete();

    eventually(
        () ->
            assertThat(warningsAbout(pod))
                .extracting(it -> it.annotation("state"))
                .contains("resolved"));
    assertThat(warningsAbout(pod)).filteredOn(it -> it.cause().equals("DriverDown")).hasSize(1);
  }

  @Test
  void goneObstacleIsANormalEventAndBlamesNobody() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));
    Controller controller = run();
    onlyWarning(pod, "HeldMount");

    holder.exit();

    assertThat(node.awaitEvent("WaitingForKubelet").type()).isEqualTo("Normal");
    controller.awaitPass();
    assertThat(onlyWarning(pod, "HeldMount").annotation("state")).isEqualTo("resolved");
    assertThat(controller.metrics().value("sandsweep_oldest_stuck_seconds")).isPositive();
  }

  @Test
  void stagingMountWhoseHolderHasGoneWaitsForTheKubeletToo() {
    var staged =
        node.kubeletRoot()
            .resolve("plugins/kubernetes.io/csi/driver/0a1b/globalmount")
            .mountTmpfs("1m");
    var holder = node.process("backup").cd(staged);
    Controller controller = run();
    assertThat(node.awaitEvent("OrphanedStaging").note()).contains("" + holder.pid());

    holder.exit();

    node.awaitEvent("WaitingForKubelet");
    controller.awaitPass();
    assertThat(node.api().events())
        .extracting(Event::reason)
        .containsExactly("OrphanedStaging", "WaitingForKubelet");
    staged.unmount();
    node.awaitEvent("Resolved");
  }

  @Test
  void nextAgentGoesOnWithAFindingThatLastsAndEndsOneThatDoesNot() {
    var lasting = node.terminatingPod().csi("data", node.volumeWithCanaries());
    node.openFileIn(lasting.mount("data"));
    var ending = node.terminatingPod();
    Controller first = run();
    onlyWarning(lasting, "HeldMount");
    onlyWarning(ending, "Unexplained");
    eventually(() -> assertThat(node.stateDir().resolve("events.jsonl")).exists());
    eventually(
        () ->
            assertThat(node.stateDir().resolve("events.jsonl").read())
                .contains(lasting.id(), ending.id()));
    first.kill();
    ending.forceDelete();

    run();

    assertThat(node.awaitEvent("Resolved").annotation("sandbox")).isEqualTo(ending.name());
    eventually(
        () ->
            assertThat(onlyWarning(ending, "Unexplained").annotation("state"))
                .isEqualTo("resolved"));
    assertThat(onlyWarning(lasting, "HeldMount").annotation("state")).isEqualTo("open");
  }

  /** csi-driver-nfs#927. */
  @Test
  void podThatCannotStartIsReportedOnlyForItsStorage() {
    var stale = node.startingPod();
    var misconfigured = node.startingPod();
    kubeletSays(
        stale,
        "FailedMount",
        "MountVolume.SetUp failed for volume \"pv-1\" : lstat: stale NFS file handle");
    kubeletSays(
        misconfigured,
        "FailedMount",
        "MountVolume.SetUp failed for volume \"x\" : configmap \"x\" not found");

    run().awaitPass();

    assertThat(onlyWarning(stale, "StaleMount").reason()).isEqualTo("BrokenMount");
    assertThat(warningsAbout(misconfigured)).isEmpty();
  }

  @Test
  void healthyNodeReadsNoEvents() {
    node.runningPod().csi("data", node.volumeWithCanaries());
    node.runningPod().deletedAt(Instant.now().plusSeconds(600));

    run().awaitPass().awaitPass();

    assertThat(node.api().requests()).noneMatch(it -> it.resource().equals("events"));
  }

  @Test
  void podThatBecomesOverdueDuringAnOutageIsNotReported() {
    var pod = node.runningPod();
    Controller controller = node.run("--stuck-after=4s", "--resync=300ms");
    pod.finished("Failed").deletedAt(Instant.now());
    controller.awaitPass();

    node.api().fail(Fault.DOWN);
    throughout(
        Duration.ofSeconds(6),
        () ->
            assertThat(controller.metrics().value("sandsweep_findings", "kind=PodOverdue"))
                .isZero());
    node.api().recover();
    controller.awaitMetric(1, "sandsweep_desired_state_known");
    pod.forceDelete();

    controller.awaitPass();
    assertThat(warningsAbout(pod)).isEmpty();
  }

  @Test
  void annotationAcknowledgesAHazardOnlyWhileThePodRuns() {
    var pod = node.runningPod().emptyDir("work");
    pod.mount("work").resolve("share").bind(node.volumeWithCanaries().directory());
    assertThat(node.scan().column("findings", "cause")).containsExactly("ForeignMount");

    pod.edit(
        it ->
            it.withObject("/metadata/annotations")
                .put("sandsweep.io/acknowledge", "BrokenMount, DataAtRisk"));
    assertThat(node.scan().items("findings")).isEmpty();

    pod.deletedAt(Instant.now().plusSeconds(600));
    assertThat(node.scan().column("findings", "cause")).containsExactly("ForeignMount");
  }

  private Controller run() {
    return node.run("--stuck-after=500ms", "--resync=300ms");
  }

  private Event onlyWarning(TestPod pod, String cause) {
    eventually(() -> assertThat(warningsAbout(pod)).isNotEmpty());
    assertThat(warningsAbout(pod)).extracting(Event::cause).containsExactly(cause);
    return warningsAbout(pod).get(0);
  }

  private List<Event> warningsAbout(TestPod pod) {
    return node.api().events().stream()
        .filter(it -> it.type().equals("Warning") && it.annotation("sandbox").equals(pod.name()))
        .toList();
  }

  private void kubeletSays(TestPod pod, String reason, String message) {
    ObjectNode event =
        Json.object().put("type", "Warning").put("reason", reason).put("note", message);
    event.put("deprecatedLastTimestamp", Instant.now().toString());
    event.withObject("/deprecatedSource").put("component", "kubelet");
    event.withObject("/regarding").put("kind", "Pod").put("uid", pod.id());
    event
        .withObject("/metadata")
        .put("namespace", pod.name().replaceFirst("/.*", ""))
        .put("name", pod.id());
    node.api().put(Resource.EVENTS, event);
  }
}
