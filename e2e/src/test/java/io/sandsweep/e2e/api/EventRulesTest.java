package io.sandsweep.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class EventRulesTest {
  static ObjectNode validEvent() {
    return Json.object(
        """
        {"metadata": {"namespace": "shop", "name": "db-0.17a"},
         "regarding": {"kind": "Pod", "namespace": "shop", "name": "db-0", "uid": "6f1c"},
         "type": "Warning", "reason": "UnmountStuck", "action": "Unmount", "note": "Held.",
         "eventTime": "2026-01-02T03:04:05.000006Z",
         "reportingController": "sandsweep.io/controller", "reportingInstance": "node-1"}
        """);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          reason                  | {"reason": null}
          action                  | {"action": ""}
          reportingInstance       | {"reportingInstance": null}
          reportingController     | {"reportingController": null}
          reportingController     | {"reportingController": "sand sweep"}
          type                    | {"type": "Error"}
          eventTime               | {"eventTime": null}
          eventTime               | {"eventTime": "2026-01-02T03:04:05Z"}
          eventTime               | {"eventTime": "2026-01-02T03:04:05.123456789Z"}
          deprecatedCount         | {"deprecatedCount": 1}
          metadata.name           | {"metadata": {"name": "Db_0"}}
          metadata.namespace      | {"metadata": {"namespace": "default"}}
          metadata.labels         | {"metadata": {"labels": {"pod": "shop/db-0"}}}
          metadata.annotations    | {"metadata": {"annotations": {"a/b/c": ""}}}
          series.lastObservedTime | {"series": {"count": 2}}
          series.count | {"series": {"count": 1, "lastObservedTime": "2026-01-02T03:04:05.000006Z"}}
          """)
  void refuses(String field, String patch) {
    assertThat(EventRules.checkNew(patched(patch))).singleElement().asString().startsWith(field);
  }

  @ParameterizedTest
  @CsvSource({"note, 1024", "reason, 128", "action, 128", "reportingInstance, 128"})
  void countsLengthsInBytes(String field, int limit) {
    String longest = "é".repeat(limit / 2);

    assertThat(EventRules.checkNew(validEvent().put(field, longest))).isEmpty();
    assertThat(EventRules.checkNew(validEvent().put(field, longest + "x")))
        .containsExactly(field + ": is over " + limit + " bytes");
  }

  @Test
  void aNodesEventGoesInDefaultWithItsNameAsTheUid() {
    ObjectNode event = validEvent();
    event.putObject("regarding").put("kind", "Node").put("name", "node-1").put("uid", "6f1c");
    assertThat(EventRules.checkNew(event))
        .containsExactly(
            "metadata.namespace: must be default", "regarding.uid: must be the node's name");

    event.withObjectProperty("metadata").put("namespace", "default");
    event.withObjectProperty("regarding").put("uid", "node-1");
    assertThat(EventRules.checkNew(event)).isEmpty();
  }

  @Test
  void theSeriesMayChangeButNotTheNote() {
    var series =
        patched(
            "{\"series\": {\"count\": 2, \"lastObservedTime\": \"2026-01-02T03:14:05.000000Z\"}}");

    assertThat(EventRules.checkChange(validEvent(), series)).isEmpty();
    assertThat(EventRules.checkChange(validEvent(), series.put("note", "Still held.")))
        .containsExactly("note: is immutable");
  }

  private static ObjectNode patched(String patch) {
    ObjectNode event = validEvent();
    Json.merge(event, Json.parse(patch), false);
    return event;
  }
}
