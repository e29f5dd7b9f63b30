package io.sandsweep.e2e.node;

import io.sandsweep.e2e.api.Rule;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** What the chart's ClusterRole grants, which is all that the API of a test node allows. */
public final class ChartRole {
  /** What the chart adds with {@code nodeCondition=true}. */
  public static final Rule NODE_CONDITION = Rule.of("", "nodes/status", "patch");

  /** From deploy/manifests, which a test holds to the chart, so that no other test needs Helm. */
  public static final List<Rule> DEFAULT =
      rulesIn(TestNode.repository().resolve("deploy/manifests/sandsweep.yaml"));

  private ChartRole() {}

  public static List<Rule> rulesOf(JsonNode clusterRole) {
    return clusterRole
        .get("rules")
        .valueStream()
        .map(
            rule -> new Rule(list(rule, "apiGroups"), list(rule, "resources"), list(rule, "verbs")))
        .toList();
  }

  private static List<Rule> rulesIn(Path manifests) {
    return new YAMLMapper()
        .readerFor(JsonNode.class).<JsonNode>readValues(manifests).readAll().stream()
            .filter(object -> object.path("kind").asString("").equals("ClusterRole"))
            .filter(object -> object.at("/metadata/name").asString().equals("sandsweep"))
            .map(ChartRole::rulesOf)
            .findFirst()
            .orElseThrow();
  }

  private static List<String> list(JsonNode rule, String field) {
    return rule.get(field).valueStream().map(JsonNode::asString).toList();
  }
}
