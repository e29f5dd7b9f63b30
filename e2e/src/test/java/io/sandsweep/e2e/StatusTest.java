package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.api.Rule;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code sandsweep status}, reading what a real controller wrote. */
class StatusTest {
  private static final Instant LONG_AGO = Instant.parse("2020-01-01T00:00:00Z");

  private TestNode node;

  @BeforeEach
  void anOperatorAndAnAgent(TestNode node) {

    this.node = node.useKubeconfig();
    node.grant(
        Rule.of("events.k8s.io", "events", "list"),
        Rule.of("", "namespaces", "list"),
        Rule.of("apps", "daemonsets", "list"),
        Rule.of("", "pods/exec", "get"));
    node.kubeletRoot().resolve("pods/agent-" + TestNode.NAME).mkdirs();
    agent(TestNode.NAME, "True", LONG_AGO);
  }

  @Test
  void showsWhatIsStuckUntilItNoLongerIs() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data")).in(node.pod("logging/filebeat").running());
    node.run("--stuck-after=1s");
    var warning = node.awaitEvent("UnmountStuck");

    assertThat(node.cli("status"))
        .isStuck()
        .prints(TestNode.NAME, pod.name(), "UnmountStuck", holder.pidInWords())
        .prints("logging/filebeat", "kubectl sandsweep why -n shop db-0");
    eventually(
        () ->
            assertThat(node.json("status").column("findings", "reason"))
                .containsExactly("UnmountStuck"));
    var finding = node.json("status").items("findings").get(0);
    assertThat(text(finding, "/message")).isEqualTo(warning.note());
    assertThat(text(finding, "/confirmed")).isEqualTo("true");

    agent(TestNode.NAME, "True", Instant.now().plusSeconds(1));
    Result restarted = node.json("status");
    assertThat(restarted).exitedWith(3).prints("only just");
    assertThat(restarted.column("findings", "confirmed")).containsExactly("false");
    agent(TestNode.NAME, "True", LONG_AGO);

    holder.exit();
    eventually(
        () ->
            assertThat(node.json("status").column("findings", "cause"))
                .containsAnyOf("WaitingForKubelet", "UnpublishPending"));

    pod.forceDelete();
    node.awaitEvent("Unmounted");
    eventually(() -> assertThat(node.cli("status")).isDone().prints("Nothing is stuck on 1 node"));
  }

  @Test
  void aGrowingFloodIsCountedInFull() {
    for (int pod = 0; pod < 11; pod++) {
      node.gonePod().secret("token");
    }
    node.run("--mode=observe", "--stuck-after=0s", "--resync=1s");
    node.awaitEvent("ManyStuck");

    node.gonePod().secret("token");

    eventually(() -> assertThat(node.awaitEvent("ManyStuck").json().has("series")).isTrue());
    eventually(() -> assertThat(node.cli("status")).isStuck().prints("2 more", "12 findings"));
    assertThat(node.api().events()).hasSize(11);
  }

  @Test
  void anEventErasedWithItsNamespaceIsNoAllClear() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    node.openFileIn(pod.mount("data"));
    node.run("--stuck-after=1s");
    node.awaitEvent("UnmountStuck");

    node.api().terminate("shop");
    String now = Instant.now().toString();
    node.api()
        .edit(
            Resource.NAMESPACES,
            "",
            "shop",
            namespace -> namespace.withObjectProperty("metadata").put("deletionTimestamp", now));

    assertThat(node.cli("status")).exitedWith(3).prints(pod.name(), "namespace");
  }

  @Test
  void listsTheNodesThatCannotKnowFromEveryPage() {
    node.api().pageSize(1);
    node.api().put(Resource.NODES, TestNode.nodeObject("node-2"));
    node.api().put(Resource.NODES, TestNode.nodeObject("node-3"));
    agent("node-3", "False", LONG_AGO);

    Result status = node.json("status");

    assertThat(status).exitedWith(3);
    assertThat(text(status.json(), "/known")).isEqualTo("false");
    assertThat(status.column("blind", "node")).containsExactly("node-2", "node-3");
    assertThat(status.column("blind", "reason"))
        .containsExactly(
            "it has no sandsweep pod",
            "its sandsweep pod is not Ready; see kubectl -n ops logs agent-node-3 --kubeconfig "
                + node.path("kubeconfig"));
    assertThat(node.cli("status", "-l", "kubernetes.io/hostname=node-1")).isDone();
    assertThat(node.json("status", "-l", "kubernetes.io/hostname=typo")).cannotKnow("no node");

    node.api()
        .put(
            Resource.DAEMON_SETS,
            Json.object(
                """
  {"metadata": {"namespace": "ops", "name": "sandsweep", "generation": 1,
                "labels": {"app.kubernetes.io/name": "sandsweep"}},
   "status": {"observedGeneration": 1, "desiredNumberScheduled": 2}}
  """));
    Result selected = node.json("status");
    assertThat(selected.column("blind", "node")).containsExactly("node-3");
    assertThat(selected.json().get("unselected").toString()).isEqualTo("[\"node-2\"]");
  }

  @Test
  void anApiThatAnswersInPartOrNotAtAllIsNoAllClear() {
    node.api().put(Resource.NODES, TestNode.nodeObject("node-2"));

    node.api().fail(Fault.SECOND_PAGE);
    assertThat(node.json("status")).cannotKnow("cannot list nodes", "500");

    node.api().fail(Fault.DOWN);
    assertThat(node.cli("status"))
        .exitedWith(3)
        .logs("cannot list events", node.api().url().replace("http://", ""));
  }

  @Test
  void neverFallsBackOnAnotherCluster() {
    var broken = node.path("broken").write("users: [{token: hunter2");

    assertThat(node.cli("status", "--context=prod")).isRefused("no context 'prod'");
    assertThat(node.cli("status", "--kubeconfig", node.path("absent"))).isRefused("absent");
    assertThat(node.cli("status", "--kubeconfig", node.path("empty").write(""))).isRefused();
    Result refusal = node.cli("status", "--kubeconfig", broken);
    assertThat(refusal).isRefused(broken);
    assertThat(refusal.err()).doesNotContain("hunter2");
    assertThat(node.api().requests()).isEmpty();
  }

  @Test
  void worksAsAKubectlPluginWithoutNativeCode() throws IOException {
    var plugin = node.path("kubectl-sandsweep");
    var classes = node.path("classes");
    node.host().sh("ln -s \"$1\" \"$2\"", TestNode.builtLauncher(), plugin);
    node.useLauncher(Path.of(plugin.toString()));
    node.useKubeconfig()
        .option("kubeconfig", null)
        .variable("KUBECONFIG", node.path("kubeconfig"))
        .variable("SANDSWEEP_JAVA_OPTS", "-Xlog:class+load:file=" + classes);

    assertThat(node.cli("status", "--context=fake")).isDone();

    assertThat(Files.readAllLines(classes.view()))
        .anyMatch(line -> line.contains("ClusterVerdict"))
        .noneMatch(line -> line.matches(".* (com\\.kenai\\.jffi|jnr\\.ffi|jnr\\.posix)\\..*"));
  }

  private void agent(String nodeName, String ready, Instant started) {
    node.api()
        .put(
            Resource.PODS,
            Json.object(
                """
                {"metadata": {"namespace": "ops", "name": "agent-%1$s", "uid": "agent-%1$s",
                              "labels": {"app.kubernetes.io/name": "sandsweep"}},
                 "spec": {"nodeName": "%1$s", "hostPID": true},
                 "status": {"phase": "Running",
                            "conditions": [{"type": "Ready", "status": "%2$s",
                                            "lastTransitionTime": "%4$s"}],
                            "containerStatuses": [{"name": "sandsweep",
                                                   "state": {"running": {"startedAt": "%3$s"}}}]}}
                """
                    .formatted(nodeName, ready, started, LONG_AGO)));
  }
}
