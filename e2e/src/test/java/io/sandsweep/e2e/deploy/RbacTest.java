package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Rule;
import io.sandsweep.e2e.node.ChartRole;
import io.sandsweep.e2e.node.TestNode;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Every test node refuses what the chart does not grant. This shows that it grants no more. */
class RbacTest {
  @Test
  void everyGrantedVerbIsUsed(TestNode node) {
    var chart = Manifests.render(Manifests.EVERYTHING);
    List<String> granted = verbs(ChartRole.rulesOf(chart.the("ClusterRole")));
    node.grant(ChartRole.NODE_CONDITION);
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));

    node.run("--stuck-after=1s", "--node-condition");
    node.awaitEvent("UnmountStuck");
    holder.exit();

    eventually(
        () ->
            assertThat(node.api().requests())
                .map(request -> verb(request.verb(), request.group(), request.resource()))
                .hasSameElementsAs(granted));
  }

  private static List<String> verbs(List<Rule> rules) {
    var all = new ArrayList<String>();
    for (Rule rule : rules) {
      for (String group : rule.apiGroups()) {
        for (String resource : rule.resources()) {
          rule.verbs().forEach(verb -> all.add(verb(verb, group, resource)));
        }
      }
    }
    return all;
  }

  private static String verb(String verb, String group, String resource) {
    return verb + " " + resource + (group.isEmpty() ? "" : "." + group);
  }
}
