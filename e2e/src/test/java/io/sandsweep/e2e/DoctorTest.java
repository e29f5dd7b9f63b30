package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.api.Rule;
import io.sandsweep.e2e.node.ChartRole;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** {@code sandsweep doctor} on a node. {@link OperatingTest} has it across a cluster. */
class DoctorTest {
  @Test
  void passesOnAWorkingNodeAndNamesEachWrongRootWithItsFix(TestNode node) {
    var pod = node.runningPod().csi("data", node.volumeWithCanaries()).withCgroups();
    var app = node.process("app").in(pod);
    node.run();
    var before = node.snapshot();

    Result healthy = node.json("doctor");
    assertThat(healthy).isDone();
    assertThat(healthy.column("checks", "result")).containsOnly("ok");
    assertThat(healthy.column("checks", "name"))
        .containsExactlyInAnyOrder(
            "kernel",
            "privileges",
            "state-dir",
            "cgroup-root",
            "kubelet-root",
            "host-namespace",
            "desired-state",
            "rbac",
            "processes",
            "pod-logs-dir",
            "mode",
            "controller");

    // A real cgroup hierarchy in which there is no pod, which nothing else notices.
    Result wrongCgroups = node.json("doctor", "--cgroup-root", pod.containerCgroups().get(0));
    assertThat(wrongCgroups).exitedWith(1);
    assertThat(problems(wrongCgroups)).containsOnlyKeys("cgroup-root", "controller");
    assertThat(problems(wrongCgroups).get("cgroup-root"))
        .contains(
            "failed", "0 of 1 running pod", "Set cgroupRoot", "Pod " + pod.name() + " runs in");

    var other = node.path("other/pods").mkdirs().parent();
    app.exit();
    assertThat(node.snapshot()).isEqualTo(before);
    var agent = node.startingPod().running().withCgroups();
    String inAgent =
        "echo $$ >%s/cgroup.procs; exec \"$@\"".formatted(agent.containerCgroups().get(0));
    var wrongRoot =
        problems(
            node.host()
                .start(
                    node.variables(),
                    "sh",
                    "-ec",
                    inAgent,
                    "sh",
                    TestNode.builtLauncher(),
                    "doctor",
                    "-o",
                    "json",
                    "--kubelet-root",
                    other,
                    "--pod-logs-dir",
                    other)
                .await());
    assertThat(wrongRoot.get("kubelet-root")).contains("failed", "to " + node.kubeletRoot() + ",");
    assertThat(wrongRoot.get("desired-state")).contains("failed");
    assertThat(wrongRoot.get("pod-logs-dir")).contains("warning", "podLogsDir");
    assertThat(wrongRoot.get("processes")).contains("failed", "hostPID");
  }

  @Test
  void onlyWarnsIfTheAgentMayNotListEvents(TestNode node) {
    var rules = new ArrayList<>(ChartRole.DEFAULT);
    rules.replaceAll(
        it ->
            it.resources().contains("events")
                ? Rule.of("events.k8s.io", "events", "create", "patch")
                : it);
    node.api().enforce(rules);

    assertThat(problems(node.json("doctor")).get("rbac"))
        .contains("warning", "list events.events.k8s.io");
  }

  @Test
  void namesEveryVerbOfTheChartThatIsRefused(TestNode node) {
    List<Rule> chart = ChartRole.DEFAULT;
    node.api().enforce(List.of(Rule.of("", "pods", "list"), Rule.of("", "nodes", "get")));
    node.editNode(it -> it.withObject("/metadata/labels").put("sandsweep/mode", "Clean"));

    Result result = node.json("doctor", "--node-condition");

    assertThat(result).exitedWith(1);
    var problems = problems(result);
    assertThat(problems.get("rbac"))
        .contains("failed", "patch nodes/status")
        .doesNotContain("list pods", "get nodes");
    for (Rule rule : chart) {
      for (String verb : rule.verbs()) {
        assertThat(rule.resources().stream().map(resource -> verb + " " + resource))
            .allMatch(it -> it.matches("list pods|get nodes") || problems.get("rbac").contains(it));
      }
    }
    assertThat(problems.get("mode")).contains("failed", "Clean", "neither");
    assertThat(problems.get("cgroup-root")).contains("failed", "no cgroup hierarchy");
    assertThat(problems.get("controller")).contains("failed", "no agent is listening");
  }

  @Test
  void goesOnWithoutTheApiAndStopsWithoutPrivileges(TestNode node) {
    Needs.program("setpriv");
    node.host().exec("chmod", "777", node.stateDir().mkdirs());
    node.api().fail(Fault.DOWN);

    var problems = problems(node.json("doctor"));
    assertThat(problems).containsKeys("api", "desired-state", "state-dir");

    Result unprivileged =
        node.host()
            .start(
                node.variables(),
                "setpriv",
                "--bounding-set=-sys_admin",
                TestNode.builtLauncher(),
                "doctor")
            .await();
    assertThat(unprivileged).exitedWith(1).prints("lacks CAP_SYS_ADMIN", "Fix: ", "1 check failed");
  }

  @Test
  void aReadOnlyDiskFailsTheStateDirectoryAlsoBeforeThatExists(TestNode node) {
    var disk = node.path("disk").mkdirs().makeReadOnly();

    for (var state : List.of(disk, disk.resolve("not/yet"))) {
      assertThat(problems(node.json("doctor", "--state-dir", state)).get("state-dir"))
          .contains("failed", "read-only");
    }
  }

  /** The checks that come with a fix, by name. */
  private static Map<String, String> problems(Result doctor) {
    return doctor.items("checks").stream()
        .filter(check -> check.hasNonNull("fix"))
        .collect(Collectors.toMap(check -> text(check, "/name"), JsonNode::toString));
  }
}
