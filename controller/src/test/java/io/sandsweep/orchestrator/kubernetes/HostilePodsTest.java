package io.sandsweep.orchestrator.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.mount.Tables;
import io.sandsweep.model.Standing;
import io.sandsweep.orchestrator.kubernetes.api.ApiFactsTest;
import io.sandsweep.orchestrator.kubernetes.api.ListedPods;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What a pod's author can do to the verdict on another pod. */
class HostilePodsTest {
  private static final String GONE = "00000000-0000-0000-0000-00000000dead";
  private static final String LIVE = "00000000-0000-0000-0000-000000000001";
  private static final String UNSURVEYED = "00000000-0000-0000-0000-000000000002";
  private static final NodeFacts NODE =
      new NodeFacts("boot", NodeFacts.Health.READY, Set.of(), Set.of(), null);

  private final Survey survey =
      Survey.of("boot", Tables.of("1 0 root:/ /"), List.of(sandbox(GONE), sandbox(LIVE)), 0);
  private final ListedPods listed = new ListedPods(survey);

  @Test
  void configHashOnAnOrdinaryPodClaimsNothing() throws IOException {
    list(LIVE, "'kubernetes.io/config.hash': '" + GONE + "'", "'phase': 'Running'");

    assertThat(judge(GONE, false).standing()).isEqualTo(Standing.GONE);
  }

  @Test
  void aMirrorCountsOnlyOnceTheKubeletHasReportedOnIt() throws IOException {
    list("forged", mirrorOf(GONE), "'phase': 'Pending'");
    assertThat(judge(GONE, false).standing()).isEqualTo(Standing.UNKNOWN);
    assertThat(judge(GONE, false).reason()).contains("tenant/forged");
    assertThat(judge(GONE, false).facts()).doesNotContainKey(Verdict.REUSABLE_ID);
    assertThat(judge(GONE, true).standing()).isEqualTo(Standing.GONE);

    list("real", mirrorOf(GONE), "'phase': 'Pending', 'startTime': '2026-01-01T00:00:00Z'");
    assertThat(judge(GONE, true).standing()).isEqualTo(Standing.WANTED);
  }

  @Test
  void anUnconfirmedMirrorDoesNotSpeakForAListedPod() throws IOException {
    list(LIVE, "", "'phase': 'Failed'");
    list("forged", mirrorOf(LIVE), "");

    assertThat(judge(LIVE, false)).isInstanceOf(Verdict.Over.class);
  }

  @Test
  void aFloodOfPodsIsNotHeldAndHidesNoSandboxsPod() throws IOException {
    for (int i = 0; i < ListedPods.MAX_PODS + 100; i++) {
      list("flood-" + i, "", "'phase': 'Failed'");
    }
    list(LIVE, "", "'phase': 'Running'");
    list(UNSURVEYED, "", "'phase': 'Running'");

    assertThat(listed.pods().size()).isEqualTo(ListedPods.MAX_PODS + 1);
    assertThat(judge(LIVE, false).standing()).isEqualTo(Standing.WANTED);
    assertThat(judge(GONE, false).standing()).isEqualTo(Standing.GONE);
    assertThat(judge(UNSURVEYED, true).standing()).isEqualTo(Standing.UNKNOWN);
  }

  private static String mirrorOf(String id) {
    return "'kubernetes.io/config.mirror': '" + id + "'";
  }

  private void list(String uid, String annotations, String status) throws IOException {
    String pod =
        "{'metadata': {'uid': '%1$s', 'namespace': 'tenant', 'name': '%1$s', 'annotations': {%2$s}}, 'status': {%3$s}}";
    listed.accept(ApiFactsTest.read(PodFacts.FIELDS, pod.formatted(uid, annotations, status)));
  }

  private Verdict judge(String id, boolean named) {
    Set<String> surveyed = survey.sandboxes().stream().map(Sandbox::id).collect(Collectors.toSet());
    var known =
        (Desired.Known)
            PodVerdicts.of(
                "node",
                NODE,
                listed.pods(),
                listed.isComplete() ? null : surveyed,
                survey,
                key -> Optional.empty());
    return known.judge(
        new Desired.Question(sandbox(id), List.of(), Map.of(), named, Instant.EPOCH));
  }

  private static Sandbox sandbox(String id) {
    return new Sandbox(id, id, List.of(HostPath.of("/pods/" + id)), List.of(), List.of(), Map.of());
  }
}
