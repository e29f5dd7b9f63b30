package io.sandsweep.e2e.nomad;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.StandIn.json;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Findings;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.IdleProcess;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.StandIn;
import io.sandsweep.e2e.node.StandIn.Outage;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.e2e.node.Wait;
import io.sandsweep.model.text.VerdictText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the agent in {@link RealNomadTest} does not make: cgroups, Nomad 2's mounts, and faults. */
class NomadTest {
  private static final String NODE = "0c1a8bb5-52e3-4f0e-9d5c-3f6f0e7d2a11";

  @AutoClose private final StandIn agent = new StandIn().require("X-Nomad-Token", "t0ken");
  private final Map<String, String> listed = new ConcurrentHashMap<>();
  private volatile String agentsNode = NODE;
  private volatile String status = "ready";
  private volatile String visible = "*";

  private NomadDirectories nomadOn(TestNode node) {
    var nomad = new NomadDirectories(node);
    nomad.data().resolve("client/client-id").write(NODE);
    node.option("nomad-addr", agent.url()).variable("NOMAD_TOKEN", "t0ken");
    agent
        .serve("/v1/agent/self", () -> json("{'stats': {'client': {'node_id': '%s'}}}", agentsNode))
        .serve("/v1/node/" + NODE, () -> json("{'ID': '%s', 'Status': '%s'}", NODE, status))
        .serve("/v1/node/" + NODE + "/allocations", () -> List.copyOf(listed.values()))
        .serve("/v1/acl/token/self", () -> json("{'Type': 'client', 'Policies': ['p']}"))
        .serve(
            "/v1/acl/policy/p",
            () ->
                json(
                    "{'RulesJSON': {'Namespaces': [{'Name': '%s', 'Capabilities': ['read-job']}]}}",
                    visible));
    return nomad;
  }

  private void list(String id, String desired, String client, String previous) {
    listed.put(
        id,
        json(
            """
            {'ID': '%s', 'Namespace': 'shop', 'Name': 'db.db[0]', 'TaskGroup': 'db',
             'DesiredStatus': '%s', 'ClientStatus': '%s', 'PreviousAllocation': '%s',
             'Job': {'TaskGroups': [{'Name': 'db', 'EphemeralDisk': {'Sticky': true}}]}}
            """,
            id, desired, client, previous));
  }

  /** nomad#18034. */
  @Test
  void aReplacedAllocationIsNomadsUntilItIsHalfDeleted(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    String old = nomad.plant();
    String next = nomad.plant();
    list(old, "stop", "running", "");
    list(next, "run", "pending", old);
    Holder poststop = node.process("poststop").open(nomad.secrets(old).resolve("token"));
    poststop.run("exec 4>>" + nomad.of(old).resolve("alloc/logs/web.stdout.0"));

    Controller controller = node.run("--resync=250ms", "--stuck-after=0s", "--keep-logs=1h");
    controller.awaitPass().awaitMetric(2, "sandsweep_sandboxes", "standing=wanted");
    Wait.eventually(
        () -> assertThat(nomad.data().resolve("sandsweep-logs/" + old + "/record.jsonl")).exists());

    node.host().sh("rm -r \"$1/alloc\" \"$1/web/local\"", nomad.of(old));
    poststop.run("echo last words >&4");
    list(old, "stop", "complete", "");
    Wait.eventually(() -> assertThat(controller.log()).containsPattern("poststop .*UnmountStuck"));
    assertThat(nomad.secrets(old).resolve("token")).hasContent("s3cret");

    poststop.exit();
    Wait.eventually(() -> assertThat(nomad.secrets(old)).isNotMounted());
    controller.awaitPass();
    assertThat(nomad.of(old)).exists();
    assertThat(nomad.secrets(next)).isMounted();
    assertThat(node.cli("logs", "shop/db.db[0]").out()).isEqualTo("started\nlast words\n");
  }

  @Test
  void logsOfNomad2AreKeptAndTheirHalfDeletedAllocationIsUnmounted(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    String id = nomad.plant();
    list(id, "run", "running", "");
    NodePath logs = nomad.of(id).resolve("alloc/logs");
    NodePath inTask = nomad.of(id).resolve("web/alloc").bind(logs.parent());
    inTask.resolve("logs").bind(logs);
    assertThat(logs).isMounted();
    node.run("--resync=250ms");
    NodePath kept = nomad.data().resolve("sandsweep-logs/" + id + "/record.jsonl");
    logs.resolve("web.stderr.0").write("last words\n");
    Wait.eventually(() -> assertThat(kept.exists() ? kept.read() : "").contains("web.stderr"));

    // The collector's unmounts have failed.
    node.host().sh("rm -r \"$1\" 2>/dev/null || true", nomad.of(id));
    list(id, "stop", "complete", "");

    Wait.eventually(() -> assertThat(node.host().mountPoints()).noneMatch(it -> it.contains(id)));
    // As in a shell, which has none of the controller's options.
    List.of("orchestrator", "nomad-data-dir", "nomad-addr")
        .forEach(name -> node.option(name, null));
    assertThat(node.cli("logs", id, "--stream=web.stderr").out()).isEqualTo("last words\n");
    assertThat(node.scan()).isDone();
  }

  @Test
  void mountThatNomadHasEmptiedIsALossAndIsNeverResolved(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    String id = nomad.plant();
    list(id, "stop", "complete", "");
    NodePath share = nomad.of(id).resolve("web/local/share");
    share.bind(node.path("database/only-copy").write("rows").parent());
    Controller controller = node.run("--mode=observe", "--resync=250ms");
    controller.awaitMetric(1, "sandsweep_findings", "kind=DataAtRisk");

    nomad.secrets(id).unmount();
    node.host().sh("rm -r \"$1\" 2>/dev/null || true", nomad.of(id));

    controller.awaitMetric(1, "sandsweep_data_losses_total");
    assertThat(Findings.of(node).places()).contains("NomadCollected " + share);
    share.unmount();
    controller.awaitPass().awaitPass().awaitMetric(1, "sandsweep_data_losses_total");
    assertThat(controller.log()).contains("DataLost").doesNotContain("Resolved");
  }

  /** nomad#19062. */
  @Test
  void executorThatOutlivesItsAllocationIsReportedAndItsRemedyEndsIt(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    String live = nomad.plant();
    list(live, "run", "running", "");
    executorOf(node, nomad.of(live));
    executorOf(node, node.path("another-client/alloc/" + UUID.randomUUID()));
    var leaked = executorOf(node, nomad.of(UUID.randomUUID().toString()));

    var finding = Findings.of(node).only("ExecutorLeft");

    assertThat(finding.pids()).containsExactly(leaked.pid());
    finding.followRemedy();
    assertThat(Findings.of(node).all()).isEmpty();
  }

  private static IdleProcess executorOf(TestNode node, NodePath allocation) {
    String config = json("{'LogFile':'%s/web/executor.out','LogLevel':'debug'}", allocation);
    return IdleProcess.alone(node, "nomad", node.path("home"), "executor", config);
  }

  @Test
  void processThatStandsInAnAllocationIsItsTaskThoughItHasNoCgroup(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    String inDirectory = nomad.plant();
    String inMount = nomad.plant();
    String unused = nomad.plant();
    Holder task = node.process("web").cd(nomad.of(inDirectory).resolve("web"));
    Holder other =
        node.process("job").cd(nomad.of(inMount).resolve("web/private").mountTmpfs("1m"));

    assertThat(node.clean("--retention=1h")).isStuck().names(task, "cwd").names(other, "cwd");
    assertThat(nomad.secrets(inDirectory).resolve("token")).hasContent("s3cret");
    assertThat(nomad.secrets(inMount).resolve("token")).hasContent("s3cret");
    assertThat(nomad.secrets(unused)).isNotMounted();

    task.exit();
    other.exit();
    assertThat(node.clean()).isDone();
    assertThat(nomad.of(inDirectory)).doesNotExist();
  }

  @Test
  void observingItKeepsLogsAndWarnsOfAMountThatNomadWouldEmpty(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    String live = nomad.plant();
    list(live, "run", "running", "");
    NodePath share =
        nomad.of(live).resolve("web/local/share").bind(node.volumeWithCanaries().directory());
    NodePath shelf = nomad.data().resolve("sandsweep-logs");

    Controller off = node.run("--mode=observe", "--keep-logs=0s");
    off.awaitMetric(1, "sandsweep_findings", "kind=DataAtRisk").stop();
    assertThat(Findings.of(node).places()).containsExactly("NomadCollector " + share);
    assertThat(shelf).doesNotExist();

    node.run("--mode=observe");
    Wait.eventually(() -> assertThat(shelf.resolve(live + "/record.jsonl")).exists());
    assertThat(share).isMounted();
  }

  /** nomad#28467, nomad#3838 and nomad#20424. */
  @Test
  void aForgottenAllocationGoesAndNothingElseDoes(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    String live = nomad.plant();
    String dead = nomad.plant();
    list(live, "run", "running", "");
    NodePath task = nomad.of(dead).resolve("web");
    List.of("private", "dev", "proc").forEach(name -> task.resolve(name).mountTmpfs("1m"));
    task.resolve("alloc").bind(nomad.of(dead).resolve("alloc"));
    NodePath taskMount = node.path("nomad/alloc_mounts/" + dead + "-web").bindRecursively(task);
    NodePath hostFile = node.path("bin/sh").write("the host's");
    node.host().exec("ln", hostFile, task.resolve("bin").mkdirs());
    NodePath netns = nomad.namespaces().resolve(dead).write("");
    NodePath foreignNetns = nomad.namespaces().resolve(UUID.randomUUID().toString()).write("");
    node.host().sh("unshare --net=\"$1\" true; unshare --net=\"$2\" true", netns, foreignNetns);
    Volume data = Volume.plantIn(nomad.of(dead).resolve("alloc/data"));
    NodePath staging = nomad.csi("staging/db/rw").bind(node.volumeWithCanaries().directory());
    NodePath liveBind = nomad.csi("per-alloc/" + live + "/db/rw").bind(staging);
    nomad.csi("per-alloc/" + dead + "/db/rw").bind(staging);
    NodePath slice = node.cgroups().hierarchies().get(0).resolve("nomad.slice/share.slice");
    NodePath deadCgroup = slice.resolve(dead + ".web.scope").mkdirs();
    NodePath liveCgroup = slice.resolve(live + ".web.scope").mkdirs();

    node.option("retention", null);
    var retained = node.clean();
    assertThat(retained).isDone();
    assertThat(retained.items("sandboxes"))
        .filteredOn(it -> Json.text(it, "/id").equals(dead))
        .singleElement()
        .satisfies(it -> assertThat(Json.text(it, "/statusType")).isEqualTo("InRetention"))
        .satisfies(it -> assertThat(Json.text(it, "/status")).contains(" 1d."));
    assertThat(node.host().mountPoints()).noneMatch(point -> point.contains(dead));
    assertThat(deadCgroup).doesNotExist();
    assertThat(data).isIntact();

    assertThat(node.clean("--retention=0s")).isDone();
    List.of(nomad.of(dead), taskMount, netns, nomad.csi("per-alloc/" + dead))
        .forEach(path -> assertThat(path).doesNotExist());
    List.of(staging, liveBind, nomad.secrets(live), foreignNetns)
        .forEach(path -> assertThat(path).isMounted());
    assertThat(liveCgroup).exists();
    assertThat(hostFile).hasContent("the host's");
    NodePath quarantine = nomad.data().resolve("sandsweep-quarantine");
    assertThat(quarantine.list()).hasSize(1);
    assertThat(data).isIntactIn(quarantine.resolve(quarantine.list().get(0) + "/data"));
    assertThat(node.stateDir().resolve("journal.jsonl").read())
        .contains(VerdictText.notInNomad())
        .doesNotContain("s3cret");
  }

  @Test
  void anAgentWithMountsOfItsOwnIsOutOfSight(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    NodePath task = nomad.of(nomad.plant()).resolve("web");
    Holder agent =
        node.process("nomad")
            .inSlaveNamespace()
            .run("mount -t tmpfs tmpfs " + task.resolve("local"));

    assertThat(node.clean()).cannotKnow("the Nomad agent", agent.pidInWords());
    assertThat(task.resolve("secrets")).isMounted();
  }

  @Test
  void nothingIsTouchedWhileTheAnswerCannotBeTrusted(TestNode node) {
    NomadDirectories nomad = nomadOn(node);
    Controller controller = node.run("--resync=250ms");
    var faults = new LinkedHashMap<String, Runnable>();
    faults.put("is node another", () -> agentsNode = "another");
    faults.put("lacks read-job", () -> visible = "default");
    faults.put("not ready", () -> status = "initializing");
    faults.put("answered 403", () -> agent.suffer(Outage.FORBIDDEN));
    faults.put("answered 503", () -> agent.suffer(Outage.UNAVAILABLE));
    faults.put("cut off", () -> agent.suffer(Outage.CUT_OFF));
    faults.put("cannot connect", () -> agent.suffer(Outage.DOWN));

    faults.forEach(
        (reason, fault) -> {
          fault.run();
          String orphan = nomad.plant();
          Wait.eventually(() -> assertThat(controller.log()).contains(reason));
          controller.awaitMetric(1, "sandsweep_sandboxes", "standing=unknown");
          assertThat(nomad.secrets(orphan)).isMounted();

          agentsNode = NODE;
          visible = "*";
          status = "ready";
          agent.suffer(Outage.NONE);
          Wait.eventually(() -> assertThat(nomad.of(orphan)).doesNotExist());
        });
  }
}
