package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import org.junit.jupiter.api.Test;

/** What an operator sees of a running controller: events, metrics and the log. */
class ReportsTest {
  /** MESOS-7366. */
  @Test
  void busyVolumeIsReportedWithItsHolderAndGoesWhenThatExits(TestNode node) {
    var volume = node.volumeWithCanaries();
    var pod = node.gonePod().csi("data", volume);
    var monitor = node.pod("logging/filebeat-x7k2p").running();
    var holder = node.openFileIn(pod.mount("data")).in(monitor);
    var controller = node.run("--stuck-after=1s", "--resync=1h");

    var warning = node.awaitEvent("UnmountStuck");
    assertThat(warning.type()).isEqualTo("Warning");
    assertThat(warning.regarding()).isEqualTo("Node/" + TestNode.NAME);
    assertThat(warning.note())
        .contains(pod.name(), "\"data\"", holder.pidInWords(), monitor.name(), Volume.LOG);
    var stuck = controller.awaitMetric(1, "sandsweep_stuck_unmounts").metrics();
    assertThat(stuck.value("sandsweep_stuck_sandbox_info", "id=" + pod.id())).isOne();
    assertThat(stuck.value("sandsweep_attempts_total", "step=unmount", "errno=EBUSY")).isPositive();
    assertThat(stuck.value("sandsweep_retries_total")).isPositive();
    assertThat(stuck.value("sandsweep_oldest_stuck_seconds")).isPositive();
    assertThat(stuck.value("sandsweep_sandboxes", "standing=gone")).isOne();
    assertThat(stuck.value("sandsweep_sandboxes", "standing=wanted")).isOne();
    assertThat(stuck.text()).doesNotContain(node.kubeletRoot().toString());
    assertThat(volume).isIntactIn(pod.mount("data"));

    holder.exit();
    eventually(() -> assertThat(pod).isRemoved());
    assertThat(node.awaitEvent("Unmounted").type()).isEqualTo("Normal");
    assertThat(node.awaitEvent("SandboxRemoved").note()).contains(pod.name());
    controller
        .awaitMetric(0, "sandsweep_stuck_unmounts")
        .awaitMetric(0, "sandsweep_queue_depth")
        .awaitMetric(1, "sandsweep_removed_sandboxes_total")
        .awaitMetric(1, "sandsweep_teardown_seconds_count");
    assertThat(controller.metrics().series("sandsweep_stuck_sandbox_info")).isEmpty();
    assertThat(node.api().events("UnmountStuck")).hasSize(1);
  }

  /** kubernetes#129550. */
  @Test
  void terminatingPodGetsItsOwnEventsAndKeepsItsDirectoryUntilItIsGone(TestNode node) {
    var pod = node.pod("shop/db-0").running().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));
    var controller = node.run("--stuck-after=1s", "--resync=1h");

    pod.terminating();
    assertThat(node.awaitEvent("UnmountStuck").regarding()).isEqualTo("Pod/db-0");
    controller.awaitMetric(1, "sandsweep_sandboxes", "standing=ending");

    holder.closeFile();

    controller
        .awaitMetric(1, "sandsweep_attempts_total", "step=unmount", "errno=OK")
        .awaitMetric(0, "sandsweep_stuck_unmounts");
    assertThat(pod).hasNoMounts();
    assertThat(pod.volData("data")).exists();

    pod.forceDelete();
    var unmounted = node.awaitEvent("Unmounted");
    assertThat(unmounted.regarding()).isEqualTo("Pod/db-0");
    assertThat(text(unmounted.json(), "/regarding/uid")).isEqualTo(pod.id());
    eventually(() -> assertThat(pod).isRemoved());
  }

  /** kubernetes#135698. */
  @Test
  void forceDeletedPodWithARunningContainerIsReportedAndGoesWhenThatEnds(TestNode node) {
    var pod = node.runningPod().csi("data", node.volumeWithCanaries());
    var container = node.process("postgres").in(pod);
    var controller = node.run("--stuck-after=1s", "--resync=1h");
    var before = node.snapshot();

    pod.forceDelete();
    var warning = node.awaitEvent("StrayProcesses");
    assertThat(warning.type()).isEqualTo("Warning");
    assertThat(warning.note()).contains(pod.name(), "postgres", container.pidInWords());
    controller.awaitMetric(1, "sandsweep_stuck_cgroups");
    assertThat(node.snapshot()).isEqualTo(before);

    container.exit();
    eventually(() -> assertThat(pod).isRemoved());
    node.awaitEvent("SandboxRemoved");
    controller.awaitMetric(0, "sandsweep_stuck_cgroups");
  }

  @Test
  void quarantineIsAnnounced(TestNode node) {
    var pod = node.terminatingPod().unmountedCsi("data");
    Volume.plantIn(pod.mount("data"));

    var controller = node.run();

    assertThat(node.awaitEvent("DataQuarantined").note()).contains("sandsweep quarantine");
    controller.awaitMetric(1, "sandsweep_quarantine_entries");
    assertThat(controller.metrics().value("sandsweep_quarantined_bytes_total")).isPositive();
    assertThat(pod.volData("data")).exists();
  }

  @Test
  void longAndHostileNamesMakeAValidEventAndInertJsonLogs(TestNode node) {
    var pod = node.pod("shop/" + "d".repeat(200)).terminating().secret("token");
    var file = pod.mount("token").resolve(("x".repeat(200) + "/").repeat(6) + "a\nb").write("");
    node.process("evil\u001b[2J").open(file);

    var controller = node.run("--stuck-after=0s", "--log-format=json");

    assertThat(node.awaitEvent("UnmountStuck").note())
        .contains("evil")
        .doesNotContain("\u001b", "\n");
    var log = controller.stop().err();
    assertThat(log).contains("evil").doesNotContain("\u001b");
    assertThat(log.lines()).allMatch(line -> Json.parse(line).isObject());
  }
}
