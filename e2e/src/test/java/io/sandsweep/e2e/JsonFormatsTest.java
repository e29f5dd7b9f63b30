package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Io;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/**
 * The files in {@code golden} are what a release printed for this node. Programs read those fields,
 * so each must stay, with its type. Fields may be added, and sentences may change.
 */
class JsonFormatsTest {
  /** Their values come from a fixed list, so programs compare them. */
  private static final Set<String> ENUMERATED =
      Set.of("version", "kind", "how", "standing", "step", "orchestrator", "mode");

  @Test
  void everyFieldThatAReleasePrintedIsStillThere() {
    Needs.that(Laptop.hasKubectl(), "kubectl, which `make tools` installs");
    try (var cluster = new TestCluster()) {
      TestNode node = cluster.node(1).option("mode", "observe");
      var held = node.pod("shop/db-0").terminating().csi("data", node.volumeWithCanaries());
      node.openFileIn(held.mount("data")).in(node.pod("logging/filebeat-0").running());
      var stranded = node.pod("shop/db-1").unmountedCsi("data");
      stranded.mount("data").resolve("only-copy").write("x");
      node.pod("shop/web-0").terminating();
      node.pod("shop/db-2").csi("data", node.volumeWithCanaries());

      Controller agent = cluster.run("--stuck-after=500ms", "--resync=1s").get(0);
      node.awaitEvent("UnmountStuck");
      agent.awaitMetric(1, "sandsweep_holders");

      assertHasTheFieldsOf("scan", node.json("scan"));
      assertHasTheFieldsOf("why-path", node.json("why", held.mount("data")));
      assertHasTheFieldsOf("doctor", node.json("doctor"));
      eventually(() -> assertHasTheFieldsOf("plan", node.json("plan")));
      eventually(() -> assertHasTheFieldsOf("holders", node.json("holders")));
      assertHasTheFieldsOf("plugin-status", cluster.sandsweep("status", "-o", "json"));
      assertHasTheFieldsOf("plugin-why", cluster.sandsweep("why", "shop/db-0", "-o", "json"));
      assertHasTheFieldsOf("plugin-plan", cluster.sandsweep("plan", "-o", "json"));
      assertHasTheFieldsOf("plugin-holders", cluster.sandsweep("holders", "-o", "json"));
      assertHasTheFieldsOf("clean", node.json("clean", "--mode=clean", "--now", stranded.id()));
      assertHasTheFieldsOf("history", node.json("history"));
      assertHasTheFieldsOf("quarantine", node.json("quarantine", "list"));
      assertHasTheFieldsOf(
          "plugin-quarantine", cluster.sandsweep("quarantine", "list", "-o", "json"));
    }
  }

  private static void assertHasTheFieldsOf(String name, Result printed) {
    Path golden = TestNode.repository().resolve("e2e/src/test/resources/golden/" + name + ".json");
    Set<String> promised = fieldsOf(Json.parse(Io.get(() -> Files.readString(golden))));
    assertThat(fieldsOf(printed.json())).as(name).containsAll(promised);
  }

  private static Set<String> fieldsOf(JsonNode document) {
    var fields = new TreeSet<String>();
    collect(document, "", "", fields);
    return fields;
  }

  private static void collect(JsonNode value, String parent, String name, Set<String> fields) {
    // In a map by path, the keys are no fields.
    String path = parent + "/" + (name.startsWith("/") ? "*" : name);
    if (!value.isNull()) {
      boolean isEnumerated = ENUMERATED.contains(name) && value.isValueNode();
      fields.add(path + ": " + (isEnumerated ? value : value.getNodeType()));
    }
    if (value.isArray()) {
      value.forEach(element -> collect(element, path, "*", fields));
    } else {
      value.properties().forEach(it -> collect(it.getValue(), path, it.getKey(), fields));
    }
  }
}
