package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.e2e.api.Containers;
import io.sandsweep.e2e.api.FakeApi;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.Io;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.SocksProxy;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** What kubectl's users expect of any plugin, against a simulated agent. */
class PluginConventionsTest {
  private static final String ENTRIES =
      """
  {"version": 1, "entries": [{"entry": "e1", "time": "2026-03-01T10:15:00Z", "id": "1",
    "name": "shop/db\\u202e-0", "volume": "data", "driver": "", "handle": "vol-7", "origin": "/", "bytes": 1}]}
  """;
  private static final String NOTHING =
      """
  {"version": 1, "node": "node-1", "known": true, "sandboxes": [], "changes": [], "findings": []}
  """;

  private final FakeApi api = FakeApi.start();
  private final Laptop laptop = new Laptop(api);
  private final List<List<String>> asked = new CopyOnWriteArrayList<>();

  @BeforeEach
  void anAgent() {
    TestCluster.addSimulatedNode(
        api,
        "node-1",
        command -> {
          asked.add(command);
          return new Containers.Output(
              command.contains("scan") ? 1 : 0,
              (command.contains("scan") ? NOTHING : ENTRIES).getBytes(UTF_8),
              "");
        });
  }

  @AfterEach
  void close() {
    try (api) {
      laptop.close();
    }
  }

  @Test
  void hasVersionAndHelp() {
    assertThat(laptop.plugin("version")).isDone().prints(System.getProperty("sandsweep.version"));
    assertThat(laptop.plugin()).isDone().prints("status", "history");
    assertThat(laptop.plugin("help", "quarantine", "purge")).isDone().prints("--older-than");
    assertThat(laptop.plugin("why", "-A", "db-0")).isRefused("-n instead of -A");
    assertThat(api.requests()).isEmpty();
  }

  @Test
  void printsYamlAndWideAndTakesFlagsBeforeTheCommand() {
    Result yaml = laptop.plugin("-n", "mail", "-A", "quarantine", "list", "-o", "yaml");

    assertThat(new YAMLMapper().readTree(yaml.out()))
        .isEqualTo(laptop.plugin("quarantine", "list", "-o", "json").json());
    assertThat(yaml).prints("entry: ", "shop/db\\u202e-0");
    assertThat(laptop.plugin("quarantine", "list", "-owide")).isDone().prints("vol-7");
  }

  @Test
  void kubectlCompletesCommandsOptionsAndPods() {
    api.put(Resource.PODS, deletedPod("db-0", "StatefulSet", "db"));

    assertThat(laptop.kubectl("__complete", "sandsweep", "qu").out()).isEqualTo("quarantine\n:4\n");
    assertThat(laptop.kubectl("__complete", "sandsweep", "clean", "--ev").out())
        .isEqualTo("--evict\n:4\n");
    assertThat(laptop.kubectl("__complete", "sandsweep", "why", "-n", "shop", "").out())
        .isEqualTo("db-0\n:4\n");
  }

  @Test
  void anExecPassesTheKubeconfigsProxy() {
    try (var proxy = new SocksProxy(api)) {
      laptop.useProxy(proxy);
      api.put(Resource.PODS, deletedPod("db-0", "StatefulSet", "db"));

      Result why = laptop.plugin("why", "shop/db-0", "-o", "json");

      assertThat(why).isStuck();
      assertThat(why.items("unanswered")).isEmpty();
      assertThat(proxy.execs()).isEqualTo(1);
      assertThat(asked).hasSize(1);
    }
  }

  @Test
  void kubectlsGlobalFlagsApplyToAnExecAndSecretsAreNotRepeated() {
    api.put(Resource.PODS, deletedPod("db-0", "StatefulSet", "db"));

    Result why =
        laptop.plugin(
            "why",
            "shop/db-0",
            "--as",
            "viewer",
            "--token=hunter2",
            "--insecure-skip-tls-verify",
            "-o",
            "json");

    assertThat(why).exitedWith(3).logs("you may not exec");
    assertThat(asked).isEmpty();
    assertThat(why.column("next", "command"))
        .containsExactly(
            "kubectl describe node node-1 --as=viewer --insecure-skip-tls-verify=true");
  }

  @Test
  void watchPrintsEachChangeAndItsSocketIsPrivateAndDoesNotOutliveIt() {
    NodePath temporary = laptop.path("tmp").mkdirs();
    laptop.variable("TMPDIR", temporary.toString());
    Command watch = laptop.startPlugin("", "status", "--watch");
    Supplier<String> printed = () -> Io.get(() -> Files.readString(watch.outFile()));
    eventually(() -> assertThat(printed.get()).contains("Nothing is stuck"));

    api.put(Resource.NODES, TestNode.nodeObject("node-2"));
    eventually(
        () -> assertThat(printed.get()).contains("node-2").containsOnlyOnce("Nothing is stuck"));
    assertThat(laptop.host().sh("stat -c '%a %F' \"$1\"/* \"$1\"/*/*", temporary).lines())
        .containsExactly("700 directory", "700 socket");

    List<ProcessHandle> all = watch.process().descendants().toList();
    assertThat(all).anyMatch(it -> runs(it, "kubectl"));
    all.stream().filter(it -> runs(it, "java")).forEach(ProcessHandle::destroyForcibly);
    eventually(() -> assertThat(all).noneMatch(it -> runs(it, "kubectl")));
    eventually(() -> assertThat(temporary.list()).isEmpty());
  }

  @Test
  void whyFollowsANamespaceOrAWorkloadToItsDeletedPods() {
    api.put(Resource.PODS, deletedPod("web-5d9c-x", "ReplicaSet", "web-5d9c"));
    api.put(Resource.PODS, deletedPod("web-api-5d9c-y", "ReplicaSet", "web-api-5d9c"));
    api.put(
        Resource.NAMESPACES,
        Json.object(
            """
   {"metadata": {"name": "shop", "deletionTimestamp": "2020-01-01T00:00:00Z"},
    "status": {"conditions": [{"type": "NamespaceContentRemaining", "status": "True", "message": "pods. has 2"}]}}
   """));

    Result deployment = laptop.plugin("why", "-n", "shop", "deployment.apps/web", "-o", "json");
    assertThat(deployment).isStuck();
    assertThat(deployment.column("deletedPods", "name")).containsExactly("web-5d9c-x");
    assertThat(asked.get(0))
        .filteredOn(it -> it.startsWith("--sandbox"))
        .containsExactly("--sandbox=shop/web-5d9c-x");

    assertThat(laptop.plugin("why", "ns/shop"))
        .isStuck()
        .prints("pods. has 2", "web-5d9c-x", "web-api-5d9c-y");
    assertThat(laptop.plugin("why", "-n", "shop", "deploy/other"))
        .isRefused("there is no deployment shop/other");
  }

  @Test
  void anOverduePodWithoutAnEventIsNoAllClearForItsOwner() {
    assertThat(laptop.plugin("status", "-n", "shop", "--context=owner")).isDone();
    api.put(Resource.PODS, deletedPod("db-0", "StatefulSet", "db"));

    assertThat(laptop.plugin("status", "-n", "shop", "--context=owner"))
        .exitedWith(3)
        .prints("shop/db-0");
    assertThat(laptop.plugin("why", "db-0", "--context=owner"))
        .exitedWith(3)
        .prints("kubectl describe pod");
  }

  private static boolean runs(ProcessHandle process, String program) {
    return process.info().command().orElse("").endsWith("/" + program);
  }

  private static ObjectNode deletedPod(String name, String ownerKind, String owner) {
    return Json.object(
        """
   {"metadata": {"namespace": "shop", "name": "%s", "uid": "%1$s", "deletionTimestamp": "2020-01-01T00:00:00Z",
                 "labels": {"pod-template-hash": "5d9c"},
                 "ownerReferences": [{"kind": "%s", "name": "%s", "controller": true}]},
    "spec": {"nodeName": "node-1"}, "status": {"phase": "Running"}}
   """
            .formatted(name, ownerKind, owner));
  }
}
