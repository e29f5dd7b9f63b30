package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.text.LogText;
import java.time.Duration;

/** From the launcher's start to a ready controller, and to a command's answer. */
final class StartBench {
  private StartBench() {}

  static void run(Site site) throws Exception {
    TestNode node = site.node;
    var mount = node.path("mount").bind(node.volumeWithCanaries().directory());
    node.openFileIn(mount);
    var ready = new Samples("start to ready");
    var scan = new Samples("sandsweep scan");
    var why = new Samples("sandsweep why");

    // The first is for the fake API, whose own start is not the product's.
    node.run().stop();
    for (int run = 0; run < Bench.RUNS; run++) {
      long start = System.nanoTime();
      var controller = node.startController();
      Bench.spinUntil(Duration.ofMillis(5), () -> controller.log().contains(LogText.nowKnown()));
      ready.addSince(start);
      controller.awaitReady().stop();
      scan.time(() -> Bench.expect(0, node.start("scan")));
      why.time(() -> Bench.expect(1, node.start("why", mount)));
    }
    ready.print();
    scan.print();
    why.print();
  }
}
