package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static io.sandsweep.e2e.node.Wait.throughout;

import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** kubernetes#134075: a node with 8,549 orphaned directories. */
class FloodTest {
  private static final int ORPHANS = 8549;

  @Test
  void cleanRemovesThemAllWithAHandfulOfRequests(TestNode node) throws IOException {
    var live = plantOrphansBesideALivePod(node);

    assertThat(node.clean("--timeout=100s")).isDone();

    assertThat(live.directory().parent().list()).containsExactly(live.id());
    assertThat(node.api().requests()).hasSizeLessThan(20);
  }

  @Test
  void controllerRemovesThemAllWithAHandfulOfEvents(TestNode node) throws IOException {
    var live = plantOrphansBesideALivePod(node);

    node.run().awaitMetric(ORPHANS, "sandsweep_removed_sandboxes_total");
    eventually(() -> assertThat(node.api().events()).isNotEmpty());

    assertThat(live.directory().parent().list()).containsExactly(live.id());
    throughout(
        Duration.ofSeconds(1),
        () -> {
          assertThat(node.api().events()).hasSizeLessThan(30);
          assertThat(node.api().requests()).filteredOn(r -> !r.isWrite()).hasSizeLessThan(30);
        });
  }

  private static TestPod plantOrphansBesideALivePod(TestNode node) throws IOException {
    var pods = node.kubeletRoot().resolve("pods").view();
    for (int i = 0; i < ORPHANS; i++) {
      var pod = Files.createDirectory(pods.resolve(UUID.randomUUID().toString()));
      Files.createFile(pod.resolve("etc-hosts"));
    }
    return node.runningPod();
  }
}
