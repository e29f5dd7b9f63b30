package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.TestNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a workload or an operator passed to a mount or a program is not passed on. */
class SecretsTest {
  private static final String SECRET = "hunter2";

  @Test
  void aMountsSourceReachesNoEventJournalOrLog(TestNode node) {
    String source = "https://a.example/c?sig=" + SECRET;
    var live = node.runningPod().emptyDir("cache");
    var gone = node.gonePod().unmountedCsi("data");
    for (var point : List.of(live.mount("cache").resolve("share").mkdirs(), gone.mount("data"))) {
      node.host().exec("mount", "-t", "tmpfs", source, point);
    }

    var controller = node.run("--stuck-after=0s", "--resync=200ms");
    eventually(() -> assertThat(gone).isRemoved());

    assertThat(node.awaitCause("ForeignMount").note()).contains("tmpfs").doesNotContain(SECRET);
    assertThat(List.of(node.cli("history").out(), controller.log()))
        .allSatisfy(text -> assertThat(text).contains("(omitted)").doesNotContain(SECRET));
  }

  @Test
  void aProcesssNameReachesNoMetric(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    node.process("db -p" + SECRET).cd(pod.mount("data"));

    var controller = node.run("--stuck-after=0s").awaitMetric(1, "sandsweep_holders");

    eventually(
        () ->
            assertThat(controller.get("/metrics").body())
                .contains("holder=\"a process of the node\"")
                .doesNotContain(SECRET));
  }
}
