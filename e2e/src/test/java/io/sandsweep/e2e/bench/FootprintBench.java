package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.TestNode;
import java.time.Duration;

/**
 * What a full node's controller keeps resident after churn, and what it costs when nothing is
 * wrong.
 */
final class FootprintBench {
  private static final Duration CHURN = Duration.ofMinutes(Integer.getInteger("churn", 10));
  private static final Duration IDLE = Duration.ofMinutes(Integer.getInteger("idle", 5));

  private FootprintBench() {}

  static void run(TestNode node, Inside inside) throws Exception {
    var fleet = new Fleet(node, inside);
    fleet.grow(110 * Bench.SCALE);
    var controller = node.run();
    ProcessHandle process = controller.command().process();

    // Each second one pod ends with all its mounts left behind, and another starts.
    for (long second = 0; second < CHURN.toSeconds(); second++) {
      fleet.abandonOldest();
      fleet.grow(1);
      tick(controller, second);
    }
    controller.awaitMetric((double) CHURN.toSeconds(), "sandsweep_removed_sandboxes_total");
    System.out.printf(
        "  after %d minutes of churn, with %d mounts: resident %.0f MiB (%.0f anonymous), peak %.0f MiB%n",
        CHURN.toMinutes(),
        node.host().mountPoints().size(),
        Bench.mebibytes(process, "VmRSS"),
        Bench.mebibytes(process, "RssAnon"),
        Bench.mebibytes(process, "VmHWM"));

    var cpu = new Samples("idle, for each minute", "% of a core");
    long reads = readRequests(node);
    for (long minute = 0; minute < IDLE.toMinutes(); minute++) {
      Duration before = process.info().totalCpuDuration().orElseThrow();
      for (int second = 0; second < 60; second++) {
        tick(controller, second);
      }
      cpu.add(process.info().totalCpuDuration().orElseThrow().minus(before).toMillis() / 600.0);
    }
    cpu.print();
    System.out.printf(
        "  while idle: %d open watches, %d reads%n",
        node.api().openWatches(), readRequests(node) - reads);
    System.out.printf(
        "  a scrape: %d series%n",
        controller.metrics().text().lines().filter(line -> !line.startsWith("#")).count());
  }

  private static long readRequests(TestNode node) {
    return node.api().requests().stream()
        .filter(request -> !request.isWrite() && !request.verb().equals("watch"))
        .count();
  }

  /** One second, with the probes and scrapes at the chart's periods. */
  private static void tick(Controller controller, long second) throws InterruptedException {
    if (second % 10 == 0) {
      controller.get("/readyz");
    }
    if (second % 30 == 0) {
      controller.get("/healthz");
      controller.metrics();
    }
    Thread.sleep(1000);
  }
}
