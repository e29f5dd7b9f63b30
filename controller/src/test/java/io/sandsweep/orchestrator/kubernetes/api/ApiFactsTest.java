package io.sandsweep.orchestrator.kubernetes.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Mode;
import io.sandsweep.util.Fields;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What is kept of the API's pods and Nodes. The JSON here is written with single quotes. */
public class ApiFactsTest {

  public static JsonNode read(Fields fields, String json) throws IOException {
    return fields.read(new ByteArrayInputStream(json.replace('\'', '"').getBytes(UTF_8)));
  }

  @Test
  void keepsEveryFactOfAPodAndNoEnvironment() throws IOException {
    String json =
        """
        {'metadata': {'uid': 'u', 'namespace': 'shop', 'name': 'db-0', 'finalizers': ['f'],
                      'deletionTimestamp': '2026-01-01T00:00:00Z', 'annotations': {'kubernetes.io/config.mirror': 'h'}},
         'spec': {'containers': [{'env': [{'name': 'PASSWORD', 'value': 'hunter2'}]}],
                  'volumes': [{'name': 'v', 'ephemeral': {'volumeClaimTemplate': {}}}]},
         'status': {'phase': 'Failed', 'ephemeralContainerStatuses': [{'name': 'debug', 'state': {'running': {}}}]}}
        """;

    JsonNode pod = read(PodFacts.FIELDS, json);

    assertThat(PodFacts.of(pod))
        .isEqualTo(
            new PodFacts(
                "u",
                "shop/db-0",
                new PodFacts.Mirror("h", true),
                "Failed",
                Instant.parse("2026-01-01T00:00:00Z"),
                null,
                PodFacts.Containers.RUNNING,
                List.of("f"),
                true,
                Set.of()));
    assertThat(pod.toString()).doesNotContain("hunter2");
  }

  @Test
  void aHugePodLeavesLittleAndLosesNoFact() throws IOException {
    String json =
        """
        {'metadata': {'uid': 'u', 'finalizers': [%s 'last'], 'annotations': {'kubernetes.io/config.mirror': '%s'}},
         'spec': {'volumes': [%s {'persistentVolumeClaim': {'claimName': 'data'}}]},
         'status': {'containerStatuses': [%s {'state': {'running': {}}}]}}
        """
            .formatted(
                "'a/a',".repeat(500_000),
                "m".repeat(250_000),
                "{'emptyDir': {}},".repeat(100_000),
                "{'state': {'waiting': {}}},".repeat(50_000));

    PodFacts pod = PodFacts.of(read(PodFacts.FIELDS, json));

    assertThat(pod.hasClaims()).isTrue();
    assertThat(pod.containerRuns()).isTrue();
    assertThat(pod.toString()).hasSizeLessThan(1000);
  }

  @Test
  void longNamesAndDeepNestingInWhatIsPassedOverFailNothing() throws IOException {
    String json =
        "{'metadata': {'managedFields': [{'%s': %s{}%s}], 'uid': 'u'}}"
            .formatted("k".repeat(1_000_000), "{'f:a':".repeat(10_000), "}".repeat(10_000));

    assertThat(PodFacts.of(read(PodFacts.FIELDS, json)).uid()).isEqualTo("u");
  }

  @Test
  void keepsEveryFactOfANodeAndAMisspeltModeOnlyObserves() throws IOException {
    String json =
        """
        {'metadata': {'labels': {'sandsweep/mode': 'Clean'}, 'annotations': {'csi.volume.kubernetes.io/nodeid': '{\\'d\\': \\'n\\'}'}},
         'status': {'nodeInfo': {'bootID': 'b'}, 'volumesInUse': ['v'], 'conditions': [{'type': 'Ready', 'status': 'True'}]}}
        """;

    NodeFacts node = NodeFacts.of(read(NodeFacts.FIELDS, json));

    assertThat(node)
        .isEqualTo(new NodeFacts("b", NodeFacts.Health.READY, Set.of("d"), Set.of("v"), "Clean"));
    assertThat(node.mode()).contains(Mode.OBSERVE);
  }
}
