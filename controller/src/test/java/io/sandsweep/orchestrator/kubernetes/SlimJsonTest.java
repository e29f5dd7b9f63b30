package io.sandsweep.orchestrator.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.sandbox.Mode;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SlimJsonTest {

  @Test
  void keepsEveryFactOfAPodAndNoEnvironment() {
    String json =
        """
        {"metadata": {"uid": "u", "namespace": "shop", "name": "db-0", "finalizers": ["f"],
                      "deletionTimestamp": "2026-01-01T00:00:00Z", "annotations": {"kubernetes.io/config.hash": "h"}},
         "spec": {"containers": [{"env": [{"name": "PASSWORD", "value": "hunter2"}]}],
                  "volumes": [{"name": "v", "ephemeral": {"volumeClaimTemplate": {}}}]},
         "status": {"phase": "Failed", "ephemeralContainerStatuses": [{"name": "debug", "state": {"running": {}}}]}}
        """;

    PodObject pod = SlimJson.serialization().unmarshal(json, PodObject.class);

    assertThat(PodFacts.of(pod))
        .isEqualTo(
            new PodFacts(
                "u",
                "shop/db-0",
                List.of("h"),
                "Failed",
                Instant.parse("2026-01-01T00:00:00Z"),
                true,
                List.of("f"),
                true));
    assertThat(SlimJson.serialization().asJson(pod)).doesNotContain("hunter2");
  }

  @Test
  void keepsEveryFactOfANodeAndAMisspeltModeOnlyObserves() {
    String json =
        """
        {"metadata": {"labels": {"sandsweep/mode": "Clean"}, "annotations": {"csi.volume.kubernetes.io/nodeid": "{\\"d\\": \\"n\\"}"}},
         "status": {"nodeInfo": {"bootID": "b"}, "volumesInUse": ["v"], "conditions": [{"type": "Ready", "status": "True"}]}}
        """;

    NodeFacts node = NodeFacts.of(SlimJson.serialization().unmarshal(json, NodeObject.class));

    assertThat(node).isEqualTo(new NodeFacts("b", true, Set.of("d"), Set.of("v"), "Clean"));
    assertThat(node.mode()).contains(Mode.OBSERVE);
  }

  @Test
  void thisReleaseOfFabric8StillLetsItsSearchForKindsBeSkipped() {
    assertThat(SlimJson.skipSearchForKinds()).isTrue();
  }
}
