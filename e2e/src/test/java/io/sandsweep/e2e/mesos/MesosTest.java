package io.sandsweep.e2e.mesos;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.StandIn.json;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Findings;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.IdleProcess;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.StandIn;
import io.sandsweep.e2e.node.StandIn.Outage;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.e2e.node.Wait;
import io.sandsweep.model.text.StepText;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Against stand-ins for the agent and Marathon, written from their documentation. */
class MesosTest {
  private static final String AGENT = "b5e1-S2";
  private static final String EARLIER_AGENT = "b5e1-S1";

  @AutoClose private final StandIn agent = new StandIn().require("Authorization", "Basic b3BzOnB3");
  @AutoClose private final StandIn marathon = new StandIn();

  private final List<String> running = new CopyOnWriteArrayList<>();
  private final List<String> reserved = new CopyOnWriteArrayList<>();
  private volatile UnaryOperator<String> distortion = UnaryOperator.identity();
  private volatile String version = "1.11.0";
  private volatile String cgroupsRoot = "mesos";
  private NodePath workDir;

  @BeforeEach
  void agentOn(TestNode node) {
    workDir = node.path("mesos");
    workDir
        .resolve("meta/slaves/latest")
        .symlinkTo(workDir.resolve("meta/slaves/" + AGENT).mkdirs());
    workDir.resolve("slaves/latest").symlinkTo(workDir.resolve("slaves/" + AGENT).mkdirs());
    node.option("orchestrator", "mesos")
        .option("mesos-work-dir", workDir)
        .option("mesos-agent", agent.url())
        .option("mesos-credentials", node.path("credentials").write("ops pw\n"));
    agent.serve(
        "/state",
        () ->
            distortion.apply(
                json(
                    """
                    {'id': '%s', 'master_hostname': 'master.invalid', 'version': '%s',
                     'flags': {'work_dir': '%s', 'gc_delay': '1weeks', 'cgroups_root': '%s'},
                     'reserved_resources_full': {'shop/prod': %s},
                     'frameworks': [{'executors': %s, 'completed_executors': []}]}
                    """,
                    AGENT, version, workDir, cgroupsRoot, reserved, running)));
  }

  private NodePath run(String agentId) {
    NodePath runs = workDir.resolve("slaves/" + agentId + "/frameworks/f/executors/db/runs");
    return runs.resolve(UUID.randomUUID() + "/stdout").write("started\n").parent();
  }

  private static String idOf(NodePath run) {
    return run.path().getFileName().toString();
  }

  private NodePath liveRun() {
    NodePath run = run(AGENT);
    running.add(json("{'id': 'db', 'container': '%s'}", idOf(run)));
    run.parent().resolve("latest").symlinkTo(run);
    return run;
  }

  private NodePath sentinelOf(NodePath run) {
    return workDir.resolve("meta/" + workDir.path().relativize(run.path()) + "/executor.sentinel");
  }

  private Volume volume(TestNode node, String id) {
    return node.volumeWithCanaries(workDir.resolve("volumes/roles/shop prod/" + id));
  }

  @Test
  void processInAnEndedRunKeepsItsMounts(TestNode node) {
    NodePath run = run(EARLIER_AGENT);
    Volume volume = volume(node, "db#data#1");
    NodePath bind = run.resolve("data").bind(volume.directory());
    var task = node.process("db").cd(run);

    assertThat(node.clean()).isStuck().names(task, "cwd");
    assertThat(volume).isIntactIn(bind);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSurvivingTasksVolumeIsCoveredUntilTheTaskExits(boolean hasCgroup, TestNode node) {
    version = "1.4.1";
    Volume volume = volume(node, "db#data#1");
    NodePath successor = liveRun().resolve("data").bind(volume.directory());
    NodePath run = run(EARLIER_AGENT);
    NodePath point = run.resolve("data").bind(volume.directory());
    NodePath cgroup = node.cgroups().hierarchies().get(0).resolve("mesos/" + idOf(run));
    Holder task =
        hasCgroup ? node.process("db").inCgroup(cgroup.mkdirs()) : node.process("db").cd(run);
    node.option("grace", "1h");

    assertThat(node.scan()).prints("cover");
    assertThat(volume).isIntactIn(point);
    Controller controller = node.run();
    Wait.eventually(() -> assertThat(point.list()).isEmpty());

    node.host().sh("! touch $1/new", point);
    collect(node, run);
    assertThat(volume).isIntact().isIntactIn(successor);
    assertThat(node.cli("history")).prints("cover");

    task.exit();
    Wait.eventually(() -> assertThat(point).isNotMounted());
    assertThat(volume).isIntactIn(successor);
    assertThat(controller.metrics().value("sandsweep_data_losses_total")).isZero();
  }

  /** As an old agent does. It goes on after an error. */
  private static void collect(TestNode node, NodePath run) {
    node.host().sh("rm -rf \"$1\" || true", run);
  }

  @Test
  void aCoverThatTheAgentsNamespaceLacksIsNoProtection(TestNode node) {
    version = "1.4.1";
    NodePath run = run(EARLIER_AGENT);
    NodePath point = run.resolve("data").bind(volume(node, "db#data#1").directory());
    node.process("db").cd(run);
    node.process("mesos-agent").inSlaveNamespace();

    node.clean();

    assertThat(point.list()).isEmpty();
    assertThat(node.scan()).prints("MesosCollector");
  }

  @Test
  void aBusyVolumeIsDetachedThoughItIsListedTwiceAndItsRunCannotBeListed(TestNode node) {
    version = "1.1.0";
    workDir.bind(workDir);
    Volume volume = node.volumeWithCanaries();
    NodePath run = run(EARLIER_AGENT);
    NodePath point = run.resolve("data").bind(volume.directory());
    node.openFileIn(point);
    // This heap can list 25,000 entries.
    node.variable("SANDSWEEP_JAVA_OPTS", "-Xmx64m");
    node.host().sh("cd $1 && seq 26000 | xargs touch", run);

    node.clean();

    assertThat(point).isNotMounted();
    collect(node, run);
    assertThat(volume).isIntact();
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true"})
  void aFullDiskCostsNoVolume(boolean mountWasSaved, boolean hasReserve, TestNode node) {
    version = "1.3.0";
    NodePath state = node.stateDir().mountTmpfs("2m");
    node.host().exec("chmod", "700", state);
    Volume volume = volume(node, "db#data#1");
    NodePath run = liveRun();
    NodePath point = run.resolve("data");
    if (mountWasSaved) {
      point.bind(volume.directory());
    }
    assertThat(node.clean()).isDone();
    if (!mountWasSaved) {
      point.bind(volume.directory());
    }
    if (!hasReserve) {
      node.host().exec("rm", "-f", state.resolve("detached.jsonl.new"));
    }
    Holder holder = node.openFileIn(point);
    node.host().sh("! cat /dev/zero >$1/filler", state);
    sentinelOf(run).write("");
    running.clear();

    Result result = node.clean();

    assertThat(point.list()).isEmpty();
    assertThat(point.isMounted()).as("covered, and not detached").isEqualTo(!mountWasSaved);
    if (mountWasSaved && hasReserve) {
      assertThat(result).names(holder);
    }
    collect(node, run);
    assertThat(volume).isIntact();
  }

  @Test
  void aVolumeThatTheCollectorHasEmptiedIsALoss(TestNode node) {
    version = "1.3.0";
    NodePath lost =
        run(EARLIER_AGENT).resolve("data").bind(node.path("db/file").write("x").parent());
    collect(node, lost.parent());
    NodePath unused = run(EARLIER_AGENT).resolve("data").bind(node.path("unused").mkdirs());
    NodePath whole = run(EARLIER_AGENT).resolve("data").bind(volume(node, "db#data#1").directory());
    NodePath starting = liveRun().resolve("data").bind(node.path("new").mkdirs());
    node.host().exec("rm", whole.parent().resolve("stdout"), starting.parent().resolve("stdout"));

    Findings findings = Findings.of(node);
    assertThat(findings.all()).hasSize(3);
    assertThat(Stream.of(lost, unused, whole).map(it -> findings.at(it).field("cause")))
        .containsExactly("MesosCollected", "MesosCollector", "MesosCollector");

    assertThat(findings.at(lost).field("kind")).isEqualTo("DataLost");
    Controller observer = node.run("--mode=observe");
    observer.awaitMetric(2, "sandsweep_findings", "kind=DataAtRisk");
    assertThat(observer.metrics().value("sandsweep_data_losses_total")).isEqualTo(1);
    observer.stop();

    Controller controller = node.run();
    Wait.eventually(() -> assertThat(lost).isNotMounted());
    controller.awaitMetric(1, "sandsweep_data_losses_total");
    assertThat(controller.log()).contains("DataLost");
  }

  @Test
  void executorThatOutlivesItsRunIsReportedWithItsTask(TestNode node) {
    IdleProcess.alone(node, "mesos-executor", liveRun());
    NodePath collected = run(AGENT);
    var leaked = IdleProcess.withChild(node, "mesos-executor", collected);
    node.host().exec("rm", "-r", collected);

    var finding = Findings.of(node).only("ExecutorLeft");

    assertThat(finding.pids()).containsExactly(leaked.pid(), leaked.child());
    finding.followRemedy();
    assertThat(Findings.of(node).all()).isEmpty();
  }

  /** dcos-cassandra-service#438. */
  @Test
  void aDeadRunsBindGoesAtOnceAndItsDirectoryAfterTheAgentsDelay(TestNode node) {
    NodePath volume = volume(node, "db#data#1").directory();
    NodePath live = liveRun();
    NodePath old = run(AGENT);
    NodePath earlier = run(EARLIER_AGENT);
    NodePath filtered = run(AGENT);
    sentinelOf(old).write("");
    Volume stranded = Volume.plantIn(old.resolve("containers/child/data"));
    List<NodePath> kept =
        List.of(
            live.resolve("data"),
            live.resolve("containers/child/data"),
            filtered.resolve("data"),
            workDir.resolve("containers/standalone/data"));
    List<NodePath> dead =
        List.of(old.resolve("data"), old.resolve("containers/child/data"), earlier.resolve("data"));
    Stream.concat(kept.stream(), dead.stream()).forEach(point -> point.bind(volume));
    NodePath cgroups = node.cgroups().hierarchies().get(0).resolve("mesos");
    List.of("slave", idOf(live), idOf(old) + "/mesos/child")
        .forEach(name -> cgroups.resolve(name).mkdirs());

    assertThat(node.clean()).isDone();
    dead.forEach(point -> assertThat(point).isNotMounted());
    assertThat(cgroups.list()).contains("slave", idOf(live)).doesNotContain(idOf(old));
    assertThat(old.resolve("stdout")).exists();

    node.host().exec("touch", "--date=8 days ago", old, filtered, live);
    node.host().exec("touch", "--date=6 days ago", earlier);
    assertThat(node.clean()).isDone();
    assertThat(old).doesNotExist();
    assertThat(earlier.resolve("stdout")).exists();
    assertThat(sentinelOf(old)).exists();
    kept.forEach(point -> assertThat(point).isMounted());
    NodePath quarantine = workDir.resolve("sandsweep-quarantine");
    assertThat(quarantine.list()).hasSize(1);
    assertThat(stranded).isIntactIn(quarantine.resolve(quarantine.list().get(0) + "/data"));
  }

  /** MESOS-7366. */
  @Test
  void aBusyVolumeIsDetachedBeforeAnOldAgentCollectsItsRun(TestNode node) {
    version = "1.1.0";
    Volume volume = volume(node, "db#data#1");
    NodePath run = liveRun();
    NodePath point = run.resolve("data").bind(volume.directory());
    Holder holder = node.openFileIn(point);
    Controller controller = node.option("grace", "1h").run("--resync=1h", "--stuck-after=0s");
    controller.awaitMetric(1, "sandsweep_sandboxes", "standing=wanted");
    assertThat(point).isMounted();

    sentinelOf(run).write("");
    running.clear();

    Wait.eventually(() -> assertThat(point).isNotMounted());
    Wait.eventually(
        () ->
            assertThat(controller.log().lines())
                .anyMatch(line -> line.contains(" WARN ") && line.contains(holder.pidInWords())));
    node.host().exec("rm", "-rf", run);
    assertThat(volume).isIntact();
  }

  @Test
  void aVolumeAtRiskIsCoveredWhileItIsInUseAndOnlyReportedWhileItIsKept(TestNode node) {
    version = "1.1.0";
    NodePath volume = volume(node, "db#data#1").directory();
    List<NodePath> points =
        Stream.generate(() -> run(EARLIER_AGENT).resolve("data").bind(volume)).limit(4).toList();
    NodePath cgroups = node.cgroups().hierarchies().get(0).resolve("mesos");
    node.process("task").inCgroup(cgroups.resolve(idOf(points.get(0).parent())).mkdirs());
    node.path("elsewhere").bind(points.get(1).parent());
    assertThat(node.cli("keep", idOf(points.get(2).parent()))).isDone();
    NodePath unguarded = points.get(3);
    node.option("grace", "1h");

    Controller observer = node.run("--mode=observe", "--resync=1h");
    observer.awaitMetric(4, "sandsweep_findings", "kind=DataAtRisk");
    Wait.eventually(
        () ->
            assertThat(observer.log().lines())
                .anyMatch(line -> line.contains("DataAtRisk") && line.contains(" 1.1.0 ")));
    assertThat(unguarded).isMounted();
    observer.stop();

    Controller controller = node.run("--resync=1h");
    Wait.eventually(() -> assertThat(unguarded).isNotMounted());
    controller.awaitMetric(1, "sandsweep_findings", "kind=DataAtRisk");
    points.subList(0, 3).forEach(point -> assertThat(point).isMounted());

    points.subList(0, 2).forEach(point -> assertThat(point.list()).isEmpty());
    assertThat(points.get(2).list()).isNotEmpty();

    points.get(2).unmount();
    controller.awaitMetric(0, "sandsweep_findings", "kind=DataAtRisk");
  }

  @Test
  void aFixedAgentsBusyVolumeStaysWhileTheImageAndTheCgroupsGo(TestNode node) {
    cgroupsRoot = "/cluster/tasks";
    NodePath busy = run(EARLIER_AGENT).resolve("data").bind(volume(node, "db#data#1").directory());
    Holder holder = node.openFileIn(busy);
    NodePath dead = run(EARLIER_AGENT);
    NodePath deadImage = imageOf(dead);
    NodePath liveImage = imageOf(liveRun());
    NodePath cgroup =
        node.cgroups().hierarchies().get(0).resolve("cluster/tasks/" + idOf(dead)).mkdirs();

    assertThat(node.scan()).prints(cgroup);
    assertThat(node.clean("--now", idOf(dead), idOf(busy.parent()))).isStuck().names(holder);

    assertThat(busy).isMounted();
    assertThat(liveImage).isMounted();
    assertThat(deadImage).isNotMounted().exists();
    assertThat(cgroup).doesNotExist();
    assertThat(dead).doesNotExist();
  }

  private NodePath imageOf(NodePath run) {
    return workDir
        .resolve("provisioner/containers/" + idOf(run) + "/backends/overlay/rootfses/1")
        .mountTmpfs("1m");
  }

  @Test
  void aVolumeIsInUseWhileAnyRunThatIsNotOverReachesIt(TestNode node) {
    liveRun().resolve("data").symlinkTo(volume(node, "a-linked").directory());
    run(AGENT).resolve("data").bind(volume(node, "b-part").directory().resolve("part").mkdirs());
    workDir.resolve("containers/standalone/data").bind(volume(node, "c-standalone").directory());
    NodePath lingering = run(EARLIER_AGENT);
    lingering.resolve("data").bind(volume(node, "d-lingering").directory());
    node.process("task")
        .inCgroup(node.cgroups().hierarchies().get(0).resolve("mesos/" + idOf(lingering)).mkdirs());
    run(EARLIER_AGENT).resolve("data").symlinkTo(volume(node, "e-over").directory());
    NodePath withoutCgroup = run(EARLIER_AGENT);
    withoutCgroup.resolve("data").symlinkTo(volume(node, "f-no-cgroup").directory());
    node.process("task").cd(withoutCgroup);

    assertThat(node.json("volumes").column("volumes", "state"))
        .containsExactly("in_use", "in_use", "in_use", "in_use", "unknown_to_agent", "in_use");

    distortion = state -> state.replace("reserved_resources_full", "other");
    assertThat(node.cli("volumes")).exitedWith(3).logs("reserved_resources_full");
  }

  @Test
  void aMountPointThatCannotBeRememberedIsNotUnmounted(TestNode node) {
    NodePath state = node.stateDir().mountTmpfs("2m");
    node.host().exec("chmod", "700", state);
    assertThat(node.clean()).isDone();
    NodePath run = run(EARLIER_AGENT);
    Volume beneath = Volume.plantIn(run.resolve("data"));
    NodePath point = run.resolve("data").mountTmpfs("1m");
    node.host().sh("! cat /dev/zero >$1/filler", state);

    assertThat(node.clean()).isStuck().prints(StepText.mountPointsNotSaved(""), "ENOSPC");
    assertThat(point).isMounted();

    node.host().exec("rm", state.resolve("filler"));
    assertThat(node.clean("--now", idOf(run))).isDone();
    NodePath quarantine = workDir.resolve("sandsweep-quarantine");
    assertThat(beneath).isIntactIn(quarantine.resolve(quarantine.list().get(0) + "/data"));
  }

  @Test
  void aRunThatIsDatedInTheFutureStillGoes(TestNode node) {
    NodePath run = run(EARLIER_AGENT);
    node.host().exec("touch", "--date=10 years", run);

    assertThat(node.clean()).isDone();

    assertThat(run).doesNotExist();
  }

  @Test
  void nothingIsTouchedWhileTheAnswerCannotBeTrusted(TestNode node) {
    NodePath volume = volume(node, "db#data#1").directory();
    var faults = new LinkedHashMap<String, Runnable>();
    faults.put("agent's id is b5e1-S7", () -> distortion = it -> it.replace(AGENT, "b5e1-S7"));
    faults.put("work_dir is", () -> distortion = it -> it.replace("/mesos", "/other"));
    faults.put("filtered out", () -> distortion = it -> it.replace("flags", "hidden"));
    faults.put("answered 403", () -> agent.suffer(Outage.FORBIDDEN));
    faults.put("while it recovers", () -> agent.suffer(Outage.UNAVAILABLE));
    faults.put("cut off", () -> agent.suffer(Outage.CUT_OFF));
    faults.put("cannot connect", () -> agent.suffer(Outage.DOWN));
    Controller controller = node.run("--resync=250ms");

    faults.forEach(
        (reason, fault) -> {
          fault.run();
          Wait.eventually(() -> assertThat(controller.log()).contains(reason));
          NodePath bind = run(EARLIER_AGENT).resolve("data").bind(volume);
          Wait.eventually(
              () ->
                  assertThat(controller.metrics().value("sandsweep_sandboxes", "standing=unknown"))
                      .isEqualTo(bind.parent().parent().list().size()));
          assertThat(bind).isMounted();

          distortion = UnaryOperator.identity();
          agent.suffer(Outage.NONE);
          Wait.eventually(() -> assertThat(bind).isNotMounted());
        });
  }

  @Test
  void aVolumeOfAnEarlierAgentIdAndItsDuplicateAreListedWithTheWayOut(TestNode node)
      throws IOException {
    Volume lost = volume(node, "shop_db#data#old");
    liveRun().resolve("data").bind(volume(node, "shop_db#data#new").directory());
    volume(node, "it's $(odd)");
    for (String instance : List.of("old", "new")) {
      String reservation =
          json(
              "'role': 'shop/prod', 'reservation': {'labels': {'labels': [{'key': 'marathon_task_id', 'value': '%s'}]}}",
              instance);
      reserved.add(json("{'name': 'cpus', %s}", reservation));
      reserved.add(
          json(
              "{'name': 'disk', %s, 'disk': {'persistence': {'id': 'shop_db#data#%s'}, 'volume': {}}}",
              reservation, instance));
    }
    marathon
        .serve("/v2/info", () -> json("{'frameworkId': 'f', 'version': '1.8.222'}"))
        .serve("/v2/pods/::status", List::of)
        .serve(
            "/v2/tasks",
            () ->
                json(
                    """
                    {'tasks': [{'id': 'shop_db.1', 'appId': '/shop/db', 'slaveId': '%s',
                                'state': 'TASK_UNREACHABLE',
                                'localVolumes': [{'persistenceId': 'shop_db#data#old'}]}]}
                    """,
                    EARLIER_AGENT));
    node.option("marathon", marathon.url());
    long bytes =
        Long.parseLong(
            node.host().sh("find \"$1\" -type f -exec cat {} + | wc -c", lost.directory()).strip());

    Result list = node.json("volumes");
    assertThat(list.column("volumes", "state"))
        .containsExactly("unknown_to_agent", "in_use", "unreachable");
    JsonNode old = list.items("volumes").get(2);
    assertThat(old.path("bytes").asLong()).isEqualTo(bytes);
    assertThat(Json.text(old, "/app")).isEqualTo("/shop/db");
    assertThat(Json.text(old, "/duplicates/0")).isEqualTo("shop_db#data#new");
    assertThat(list.items("volumes").get(1).path("steps")).isEmpty();

    // The script runs, with a curl that only prints its arguments.
    String script = node.cli("volumes", "shop_db#data#old").out();
    assertThat(script.lines().filter(line -> line.contains("ERASES"))).hasSize(2);
    NodePath saved = node.path("saved").mkdirs();
    node.host().sh("chown 999:998 \"$1\" && chmod 700 \"$1\"", lost.directory());
    String calls =
        node.host()
            .exec(
                "bash",
                "-ec",
                "curl() { echo \"$@\"; }; NEW_VOLUME=.; cd " + saved + "\n" + script);
    assertThat(lost).isIntactIn(saved);
    assertThat(node.host().exec("stat", "--format=%u:%g %a", saved).strip())
        .isEqualTo("999:998 700");
    assertThat(calls.lines().toList())
        .satisfiesExactly(
            mark ->
                assertThat(mark)
                    .contains("MARK_AGENT_GONE", EARLIER_AGENT)
                    .endsWith(":5050/api/v1"),
            wipe -> assertThat(wipe).endsWith("/v2/apps/shop/db/tasks/shop_db.1?wipe=true"),
            destroy ->
                assertThat(destroy)
                    .contains("slaveId=" + AGENT, "shop_db#data#old")
                    .endsWith("master.invalid:5050/master/destroy-volumes"),
            release ->
                assertThat(release)
                    .contains("cpus", "disk", "/master/unreserve")
                    .doesNotContain("persistence", "new"));

    node.run()
        .awaitMetric((double) bytes, "sandsweep_volume_bytes", "state=unreachable")
        .awaitMetric(1, "sandsweep_volumes", "state=in_use")
        .awaitMetric(1, "sandsweep_duplicate_volumes")
        .awaitMetric(1, "sandsweep_findings", "kind=VolumeLeftBehind");
    assertThat(Findings.of(node).at(lost.directory()).field("cause")).isEqualTo("TaskUnreachable");

    marathon.suffer(Outage.UNAVAILABLE);
    assertThat(node.cli("volumes")).exitedWith(3).logs("answered 503");
  }

  @Test
  void aLeftOverVolumeIsAFindingOnlyOnceItHasADuplicate(TestNode node) {
    NodePath old = volume(node, "db#data#old").directory();
    assertThat(Findings.of(node).all()).isEmpty();

    liveRun().resolve("data").bind(volume(node, "db#data#new").directory());

    assertThat(Findings.of(node).only("DuplicateVolume").field("path")).isEqualTo(old.toString());
  }
}
