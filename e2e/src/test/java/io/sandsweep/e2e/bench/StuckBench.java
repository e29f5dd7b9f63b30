package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Workshop;
import java.util.List;

/** What a node costs, itself and the API, when every pod on it is deleted and stuck at once. */
final class StuckBench {
  private static final int MINUTES = Integer.getInteger("stuck", 5);

  private StuckBench() {}

  static void run(TestNode node, Inside inside) throws Exception {
    Fleet fleet = Fleet.of(node, inside);
    var workshop = new Workshop(node.host());
    List<NodePath> canaries = fleet.canaries();
    canaries.forEach(workshop::openFile);
    var controller = node.run("--stuck-after=10s");

    int before = node.api().requests().size();
    canaries.forEach(pod -> fleet.abandonOldest());
    Bench.cpu("the first minute", controller, 1).print();
    controller.awaitMetric(canaries.size(), "sandsweep_stuck_unmounts");
    Bench.printRequests("in it", node, before);

    before = node.api().requests().size();
    Bench.cpu(canaries.size() + " stuck pods, for each minute after", controller, MINUTES).print();
    Bench.printRequests("in those", node, before);
    Bench.printScrape(controller);
    System.out.printf(
        "  peak resident %.0f MiB%n", Bench.mebibytes(controller.command().process(), "VmHWM"));
    controller.stop();
  }
}
