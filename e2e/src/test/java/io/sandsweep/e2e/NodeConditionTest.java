package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.ChartRole;
import io.sandsweep.e2e.node.TestNode;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class NodeConditionTest {
  private static final String TYPE = "SandboxTeardownStuck";
  private static final String LONG_AGO = "2020-01-01T00:00:00Z";

  @Test
  void followsTheNodeAndLeavesOtherConditionsAlone(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));
    JsonNode ready = condition(node, "Ready");
    node.grant(ChartRole.NODE_CONDITION).run("--stuck-after=1s", "--node-condition");

    awaitStatus(node, "True");
    assertThat(text(condition(node, TYPE), "/reason")).isEqualTo("UnmountStuck");
    assertThat(text(condition(node, TYPE), "/message")).contains(pod.name());

    holder.exit();
    awaitStatus(node, "False");

    node.editNode(it -> it.withObject("/status/nodeInfo").put("bootID", "another-kernel"));
    awaitStatus(node, "Unknown");
    assertThat(condition(node, "Ready")).isEqualTo(ready);
  }

  @Test
  void aRestartIsNoTransition(TestNode node) {
    var earlier =
        Json.object().put("type", TYPE).put("status", "False").put("lastTransitionTime", LONG_AGO);
    node.editNode(it -> it.withArray("/status/conditions").add(earlier));

    node.grant(ChartRole.NODE_CONDITION).run("--node-condition");

    eventually(() -> assertThat(text(condition(node, TYPE), "/lastHeartbeatTime")).isNotEmpty());
    assertThat(text(condition(node, TYPE), "/lastTransitionTime")).isEqualTo(LONG_AGO);
  }

  private static void awaitStatus(TestNode node, String status) {
    eventually(() -> assertThat(text(condition(node, TYPE), "/status")).isEqualTo(status));
  }

  private static JsonNode condition(TestNode node, String type) {
    return node.api()
        .get(Resource.NODES, "", TestNode.NAME)
        .at("/status/conditions")
        .valueStream()
        .filter(condition -> text(condition, "/type").equals(type))
        .findAny()
        .orElseGet(Json::object);
  }
}
