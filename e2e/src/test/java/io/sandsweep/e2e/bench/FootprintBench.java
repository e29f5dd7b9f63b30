package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.deploy.ChartPod;
import io.sandsweep.e2e.deploy.Image;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.TestNode;
import java.time.Duration;

/**
 * What a full node's controller keeps resident after churn, and what it costs when nothing is
 * wrong.
 */
final class FootprintBench {
  private static final Duration CHURN = Duration.ofMinutes(Integer.getInteger("churn", 10));
  private static final int IDLE_MINUTES = Integer.getInteger("idle", 5);

  private FootprintBench() {}

  static void onTheHost(TestNode node, Inside inside) throws Exception {
    Fleet fleet = Fleet.of(node, inside);
    measure(node, fleet, node.run());
  }

  /** The image's files under the chart's settings, with a service account and TLS. */
  static void inTheChartsPod(TestNode node, Inside inside) throws Exception {
    Fleet fleet = Fleet.of(node, inside);
    var image = Image.assemble(node.path("image").mkdirs().path());
    try (var pod = new ChartPod(node, image, "mode=clean,grace=0s,retention=0s")) {
      measure(node, fleet, pod.start());
    }
  }

  private static void measure(TestNode node, Fleet fleet, Controller controller) throws Exception {
    Bench.printRequests("to start", node, 0);
    ProcessHandle process = controller.command().process();

    int before = node.api().requests().size();
    // Each second one pod ends with all its mounts left behind, and another starts.
    for (long second = 0; second < CHURN.toSeconds(); second++) {
      fleet.abandonOldest();
      fleet.grow(1);
      Bench.tick(controller, second);
    }
    controller.awaitMetric((double) CHURN.toSeconds(), "sandsweep_removed_sandboxes_total");
    System.out.printf(
        "  after %d minutes of churn, with %d mounts: resident %.0f MiB (%.0f anonymous), peak %.0f MiB%n",
        CHURN.toMinutes(),
        node.host().mountPoints().size(),
        Bench.mebibytes(process, "VmRSS"),
        Bench.mebibytes(process, "RssAnon"),
        Bench.mebibytes(process, "VmHWM"));

    Bench.printRequests("for that", node, before);

    before = node.api().requests().size();
    Bench.cpu("idle, for each minute", controller, IDLE_MINUTES).print();
    Bench.printRequests("while idle", node, before);
    Bench.printScrape(controller);
  }
}
