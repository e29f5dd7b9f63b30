package io.sandsweep.e2e.deploy;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.TestNode;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The chart's dashboard, with this class in Grafana's part. */
final class Dashboard {
  static final JsonNode JSON = Json.parse(Checkout.read("deploy/helm/dashboards/sandsweep.json"));

  private Dashboard() {}

  static List<JsonNode> firstRow() {
    return JSON.get("panels")
        .valueStream()
        .skip(1)
        .takeWhile(panel -> !panel.get("type").asString().equals("row"))
        .toList();
  }

  static String query(String title) {
    return JSON.get("panels")
        .valueStream()
        .filter(panel -> panel.get("title").asString().equals(title))
        .map(panel -> fill(panel.at("/targets/0/expr").asString()))
        .findFirst()
        .orElseThrow();
  }

  static String fill(String query) {
    return query
        .replace("$node", TestNode.NAME)
        .replace("$stale_seconds", variable("stale_seconds").get("query").asString())
        .replace("$cluster_label", variable("cluster_label").get("query").asString())
        .replace("$cluster", variable("cluster").get("allValue").asString())
        .replace("$__rate_interval", "1m")
        .replace("$__range", "1h");
  }

  private static JsonNode variable(String name) {
    return JSON.at("/templating/list")
        .valueStream()
        .filter(it -> it.get("name").asString().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
