package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.ChartRole;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Volume;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code plan}, {@code holders} and the events' claims, from a laptop and on a node. */
class RecordsTest {
  private static final String PLANNED = "sandsweep_planned_steps";
  private static final String HOLDERS = "sandsweep_holders";
  private static final String PATIENT = "--request-timeout=2m";

  @Test
  void threeNodesSayWhatCleanWouldDoAndWhoIsInItsWay() {
    try (var cluster = new TestCluster()) {
      TestNode one = cluster.node(1).option("mode", "observe").option("retention", "1s");
      TestNode two = cluster.node(2).option("mode", "observe").option("retention", "1h");
      TestNode three = cluster.node(3);

      var orphan = one.pod("batch/report").secret("token").emptyDir("cache");
      orphan.mount("cache").resolve("large").write("x".repeat(5000));
      orphan.directory().resolve("notes.txt").write("x".repeat(300));
      var db = one.pod("shop/db-0").terminating().csi("pvc-3f9a", one.volumeWithCanaries());
      cluster.api().put(Resource.VOLUMES, boundVolume("pvc-3f9a", "shop", "data-db-0"));
      shipperHolding(one, db.mount("pvc-3f9a"));

      var gone = two.pod("shop/db-1").csi("data", two.volumeWithCanaries());
      Holder shipper = shipperHolding(two, gone.mount("data"));
      var stranded = two.pod("shop/db-2").unmountedCsi("data");
      stranded.mount("data").resolve("only-copy").write("x".repeat(700));

      var cleaned = three.pod("web/cache-0").csi("data", three.volumeWithCanaries());
      three.cgroups();
      Holder backup =
          three
              .openFileIn(cleaned.mount("data"))
              .inCgroup(three.cgroupRoot().resolve("system.slice/backup.service").mkdirs());

      List<Controller> agents = cluster.run("--stuck-after=1s");
      cluster.addDownNode("node-4");
      agents.get(0).awaitMetric(2, PLANNED, "step=unmount");
      agents.get(0).awaitMetric(1, PLANNED, "step=remove_directory");
      awaitHolder(agents.get(0), "kind=DaemonSet", "namespace=logging", "workload=filebeat");
      awaitHolder(agents.get(1), "kind=DaemonSet");
      awaitHolder(agents.get(2), "kind=SystemdUnit", "workload=backup.service");
      backup.exit();
      eventually(() -> assertThat(cleaned).isRemoved());

      Result plan = cluster.sandsweep("plan", PATIENT, "-o", "json");
      assertThat(plan).exitedWith(3).logs("no answer from node-4");
      assertThat(plan.column("unanswered", "node")).containsExactly("node-4");
      assertThat(plan.column("nodes", "mode")).containsExactly("observe", "observe", "clean");
      assertThat(steps(plan))
          .containsExactlyInAnyOrder(
              "node-1 batch/report unmount now 0",
              "node-1 batch/report quarantine now 300",
              // The emptyDir's two files, and etc-hosts. The secret's mount is not entered.
              "node-1 batch/report remove_directory now 5030",
              "node-1 shop/db-0 unmount now 0",
              "node-2 shop/db-1 unmount now 0",
              "node-2 shop/db-1 remove_directory later 20",
              "node-2 shop/db-2 quarantine now 700",
              "node-2 shop/db-2 remove_directory later 20");
      assertThat(verdict(plan)).isEqualTo("1 freed, 2 files, 0 volumes, stuck: [HeldMount 2]");
      assertThat(orphan.mount("token").resolve("token")).exists();
      assertThat(orphan.mount("cache").resolve("large")).exists();
      assertThat(stranded.mount("data").resolve("only-copy")).exists();
      assertThat(one.stateDir().resolve("journal.jsonl").read().lines()).hasSize(1);

      Result holders = cluster.sandsweep("holders", PATIENT);
      assertThat(holders)
          .exitedWith(3)
          .logs("no answer from node-4")
          .prints("hostPath volume \"kubelet\"", "narrow the hostPath", "container \"app\"");
      assertThat(holders.out())
          .containsPattern(
              "(?s)DaemonSet +logging/filebeat +2 +2 +2 .*SystemdUnit +backup.service +1 +0 +1 ");

      cluster.removeNode("node-4");
      assertThat(cluster.sandsweep("plan", PATIENT, "-n", "batch"))
          .exitedWith(1)
          .prints(
              "batch/report",
              "4.9 KiB",
              "would take 3 now and 0 later",
              "freed 1 stuck pod",
              "protected 1 file",
              "left 0 pods stuck",
              "shorter than 7d");
      for (String command : List.of("plan", "holders")) {
        assertThat(cluster.sandsweep(command, "--context", "viewer"))
            .exitedWith(3)
            .logs("node-1, node-2, node-3", "you may not exec");
      }

      assertThat(cluster.laptop().kubectl("events", "-n", "shop", "--for", "pod/db-0"))
          .prints(" shop/data-db-0)");
      assertThat(cluster.api().requests())
          .filteredOn(it -> it.resource().equals("persistentvolumes"))
          .as("one read for each of the stuck volumes, of which node-3's may have gone first")
          .hasSizeBetween(3, 4);

      shipper.exit();
      two.host().exec("umount", gone.mount("data"));
      agents.get(1).awaitMetric(0, PLANNED, "step=unmount");
      assertThat(two.cli("plan").out())
          .containsPattern("ago +node-2 +shop/db-1 +unmount .*\\n +held by filebeat")
          .containsPattern("in \\d+m\\S* +node-2 +shop/db-1 +remove_directory");

      // The kubelet gets there after all, while the agent is down.
      agents.get(0).stop();
      one.host().exec("umount", orphan.mount("token"));
      one.host().exec("mv", orphan.directory(), one.path("removed"));
      assertThat(one.json("holders")).cannotKnow("no controller").prints("logging/filebeat-");
      one.run("--stuck-after=1s").awaitMetric(0, PLANNED, "step=remove_directory");
      assertThat(steps(one.json("plan", "-n", "batch")))
          .containsExactly(
              "node-1 batch/report quarantine past 300",
              "node-1 batch/report remove_directory past 5030",
              "node-1 batch/report unmount past 0");
      assertThat(verdict(one.json("plan", "-n", "batch")))
          .isEqualTo("1 freed, 1 files, 0 volumes, stuck: []");

      agents.get(2).stop();
      assertThat(three.cli("history", cleaned.name()))
          .prints("unmount", "SystemdUnit backup.service", "pid " + backup.pid());
    }
  }

  @Test
  void teardownAndEventsGoOnWithoutTheRecordsOrTheRightToReadVolumes() {
    try (var node = new TestNode()) {
      var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
      var holder = node.openFileIn(pod.mount("data"));
      String newer = "{\"format\":\"sandsweep-records\",\"version\":2}\n";
      NodePath record = node.stateDir().resolve("records.jsonl").write(newer);
      node.api()
          .enforce(
              ChartRole.DEFAULT.stream()
                  .filter(it -> !it.resources().contains("persistentvolumes"))
                  .toList());

      var controller = node.run("--stuck-after=0s");

      assertThat(node.awaitEvent("UnmountStuck").note())
          .contains("\"data\"")
          .doesNotContain("claim");
      assertThat(node.api().denied()).hasSize(1);
      eventually(() -> assertThat(controller.log()).contains("cannot save the records"));
      holder.exit();
      eventually(() -> assertThat(pod).hasNoMounts());
      assertThat(node.cli("holders")).prints("filebeat", pod.name());
      controller.stop();
      assertThat(record.read()).isEqualTo(newer);
    }
  }

  /** The verdict is a forecast, so the same node is then cleaned to see that it comes true. */
  @Test
  void verdictComesTrueWhenTheNodeIsCleaned(TestNode node) {
    var left = node.gonePod().csi("data", node.volumeWithCanaries());
    // A held token is detached only while its pod is in the API.
    var listed = node.terminatingPod().secret("token");
    var gone = node.gonePod().secret("token");
    List.of(listed, gone)
        .forEach(pod -> node.process("agent").open(pod.mount("token").resolve("token")));
    var held = node.gonePod().csi("data", node.volumeWithCanaries());
    node.openFileIn(held.mount("data"));
    var stranded = node.terminatingPod().unmountedCsi("data");
    List.of("a", "b", "c").forEach(name -> stranded.mount("data").resolve(name).write(name));
    var sharing = node.terminatingPod().emptyDir("work");
    var share = node.volumeWithCanaries();
    sharing.mount("work").resolve("share").bind(share.directory());
    var controller = node.run("--mode=observe", "--stuck-after=1s", "--resync=1s");

    eventually(
        () ->
            assertThat(verdict(node.json("plan")))
                .isEqualTo("4 freed, 3 files, 1 volumes, stuck: [HeldMount 2]"));
    controller.stop();

    Result cleaned = node.clean("--timeout=5s");

    assertThat(cleaned.items("sandboxes").stream().filter(it -> it.get("due").asBoolean()))
        .map(it -> text(it, "/name"))
        .containsExactlyInAnyOrder(held.name(), gone.name());
    assertThat(left).isRemoved();
    assertThat(node.json("quarantine", "list").column("entries", "bytes")).containsExactly("3");
    assertThat(share).isIntact();
  }

  private static String verdict(Result plan) {
    JsonNode verdict = plan.json().get("verdict");
    return "%s freed, %s files, %s volumes, stuck: %s"
        .formatted(
            verdict.get("freedPods"),
            verdict.get("protectedFiles"),
            verdict.get("protectedVolumes"),
            verdict
                .get("stillStuck")
                .valueStream()
                .map(it -> text(it, "/cause") + " " + it.get("pods"))
                .toList());
  }

  private static void awaitHolder(Controller agent, String... labels) {
    agent.awaitMetric(1, HOLDERS, labels);
  }

  /** A DaemonSet's pod that has the kubelet's root mounted, and a file open through that. */
  private static Holder shipperHolding(TestNode node, NodePath mount) {
    NodePath view = node.path("view").mkdirs();
    TestPod shipper = node.pod("logging/filebeat-" + node.name()).running();
    shipper.edit(
        pod -> {
          pod.withObjectProperty("metadata")
              .putArray("ownerReferences")
              .add(
                  Json.parse(
                      "{\"kind\": \"DaemonSet\", \"name\": \"filebeat\", \"controller\": true}"));
          pod.withObjectProperty("spec")
              .setAll(
                  Json.object(
                      """
                      {"volumes": [{"name": "logs", "hostPath": {"path": "/var/log"}},
                                   {"name": "kubelet", "hostPath": {"path": "%s"}}],
                       "containers": [{"name": "app", "volumeMounts": [
                           {"name": "logs", "mountPath": "/var/log"},
                           {"name": "kubelet", "mountPath": "%s",
                            "mountPropagation": "HostToContainer"}]}]}
                      """
                          .formatted(node.kubeletRoot(), view)));
        });
    String inside = mount.toString().substring(node.kubeletRoot().toString().length() + 1);
    return node.process("filebeat")
        .in(shipper)
        .inSlaveNamespace()
        .bind(node.kubeletRoot(), view)
        .open(view.resolve(inside).resolve(Volume.LOG));
  }

  private static ObjectNode boundVolume(String name, String namespace, String claim) {
    return Json.object(
        """
        {"metadata": {"name": "%s"}, "spec": {"claimRef": {"namespace": "%s", "name": "%s"}}}
        """
            .formatted(name, namespace, claim));
  }

  private static List<String> steps(Result plan) {
    return plan.items("steps").stream().map(RecordsTest::inBrief).toList();
  }

  private static String inBrief(JsonNode step) {
    return String.join(
        " ",
        text(step, "/node"),
        text(step, "/name"),
        text(step, "/step"),
        text(step, "/when"),
        step.path("bytes").toString());
  }
}
