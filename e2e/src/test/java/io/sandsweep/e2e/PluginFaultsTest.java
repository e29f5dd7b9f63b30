package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.sandsweep.e2e.api.Containers;
import io.sandsweep.e2e.api.FakeApi;
import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** {@code kubectl sandsweep} against simulated agents, which can answer as no real one would. */
class PluginFaultsTest {
  private static final String EMPTY = "{\"version\": 1, \"entries\": []}";
  private static final String ONE_ENTRY =
      """
      {"version": 1, "entries": [{"entry": "e1", "time": "2026-03-01T10:15:00Z", "id": "1",
        "name": "shop/db-0\\u001b[2J", "volume": "data", "driver": "", "handle": "", "origin": "/",
        "bytes": 1}]}
      """;

  private final FakeApi api = FakeApi.start();
  private final Laptop laptop = new Laptop(api);

  @AfterEach
  void close() {
    try (api) {
      laptop.close();
    }
  }

  @Test
  void eachFaultyNodeIsNamedAndTheOthersStillAnswer() {
    var never = new CompletableFuture<Containers.Output>();
    node("good", prints(ONE_ENTRY));
    node("hung", command -> never.orTimeout(1, TimeUnit.MINUTES).join());
    node("garbage", prints("<html>"));
    node("newer", prints("{\"version\": 2, \"entries\": []}"));
    node("partial", prints("{\"version\": 1}"));
    node("older", command -> new Containers.Output(2, new byte[0], "sandsweep: Unknown option\n"));
    node("killed", command -> new Containers.Output(137, EMPTY.getBytes(UTF_8), ""));
    node("silent", prints(EMPTY));
    api.edit(
        Resource.NODES,
        "",
        "silent",
        node -> ((ObjectNode) node.at("/status/conditions/0")).put("status", "Unknown"));
    api.put(Resource.NODES, TestNode.nodeObject("bare"));
    addLookalike("bare", false);
    addLookalike("good", false);
    node("twice", prints(EMPTY));
    addLookalike("twice", true);
    var classes = laptop.path("classes");
    laptop.variable("SANDSWEEP_JAVA_OPTS", "-Xlog:class+load:file=" + classes);

    Result list = laptop.plugin("quarantine", "list", "--request-timeout=8s", "-o", "json");
    never.cancel(false);

    assertThat(list).exitedWith(3);
    assertThat(list.column("entries", "node")).containsExactly("good");
    Map<String, String> reasons =
        list.items("unanswered").stream()
            .collect(toMap(it -> Json.text(it, "/node"), it -> Json.text(it, "/reason")));
    assertThat(reasons)
        .isEqualTo(
            Map.of(
                "hung", "no answer in 8s",
                "garbage", "its answer is not the JSON that was expected",
                "newer", "its answer is not a document of version 1",
                "partial",
                    "its answer lacks \"entries\"; its sandsweep may be older than this plugin",
                "older", "Unknown option",
                "killed", "its command exited with 137",
                "silent", "its kubelet has stopped reporting",
                "bare", "it has no sandsweep pod",
                "twice",
                    "it has sandsweep pods in the namespaces sandsweep and tenant; choose with --agent-namespace"));
    assertThat(classes.read()).contains("WebSocketExec").doesNotContain("jnr.", "jffi", "fabric8");
  }

  @Test
  void noMoreNodesAreAskedAtOnceThanTheBound() {
    var inFlight = new AtomicInteger();
    var most = new AtomicInteger();
    for (int number = 0; number < 12; number++) {
      node(
          "node-" + number,
          command -> {
            most.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
            LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
            inFlight.decrementAndGet();
            return prints(ONE_ENTRY).exec(command);
          });
    }

    Result list = laptop.plugin("quarantine", "list", "--parallel=3");

    assertThat(list).isDone().prints("12 entries, from 12 of 12 nodes", "shop/db-0\\x1b[2J");
    assertThat(most.get()).isBetween(2, 3);
  }

  @Test
  void answerOfAnyLengthCannotFillTheHeap() {
    node("endless", prints(" ".repeat(65 << 20) + EMPTY));

    assertThat(laptop.plugin("quarantine", "list")).exitedWith(3).logs("longer than 64 MiB");
  }

  @Test
  void exportThatDoesNotMatchTheNodesChecksumGetsNoChecksums() {
    node(
        "node-1",
        command ->
            command.contains("list")
                ? prints(ONE_ENTRY).exec(command)
                : new Containers.Output(0, new byte[1024], "sandsweep: sha256 " + "0".repeat(64)));

    assertThat(laptop.plugin("quarantine", "export", "e1"))
        .exitedWith(3)
        .logs("does not have the checksum", "e1.tar is not a whole copy");
    assertThat(laptop.path("e1.tar.sha256sums")).doesNotExist();
  }

  @Test
  void nameFromANodeEntersACommandOnlyIfKubernetesAllowsIt() {
    String sandbox =
        """
        {"orchestrator": "kubernetes", "id": "1", "name": "%s", "standing": "gone", "reason": "",
         "status": "", "due": true, "kept": false, "volumes": [], "mounts": [], "cgroups": [],
         "holders": [], "guards": [], "plan": [{"step": "unmount", "path": "/", "reason": ""}]}
        """;
    String report =
        """
        {"version": 1, "node": "other", "known": true, "sandboxes": [%s, %s],
         "changes": [], "findings": []}
        """;
    node(
        "node-1",
        prints(report.formatted(sandbox.formatted("shop/--yes"), sandbox.formatted("shop/db-0"))));

    assertThat(laptop.plugin("why", "node/node-1", "-o", "json").column("next", "command"))
        .containsExactly("kubectl sandsweep clean --node node-1 -n shop db-0");
  }

  @Test
  void badInputIsRefusedAndAnUnreadableApiIsUnknown() {
    assertThat(laptop.plugin("why", "pvc/../x")).isRefused("not a name that Kubernetes allows");
    assertThat(laptop.plugin("why", "db-0", "--context=prod")).isRefused("no context 'prod'");
    assertThat(laptop.plugin("clean", "db-0", "-o", "json")).isRefused("--dry-run or --yes");
    assertThat(laptop.plugin("completion")).isRefused("the plugin has no command completion");
    assertThat(api.requests()).isEmpty();

    api.fail(Fault.FORBIDDEN);
    assertThat(laptop.plugin("why", "db-0")).exitedWith(3).logs("cannot get pods/db-0");
  }

  private void node(String name, Containers agent) {
    TestCluster.addSimulatedNode(api, name, agent);
  }

  private void addLookalike(String node, boolean hostPid) {
    ObjectNode pod = TestCluster.agentPod(node);
    pod.withObject("/metadata").put("namespace", "tenant");
    pod.withObject("/spec").put("hostPID", hostPid);
    api.put(Resource.PODS, pod);
  }

  private static Containers prints(String out) {
    return command -> new Containers.Output(0, out.getBytes(UTF_8), "");
  }
}
