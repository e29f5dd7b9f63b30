package io.sandsweep.e2e.soak;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** What a controller holds. {@code heapBytes} are those that survive a full collection. */
record Footprint(long descriptors, long threads, long heapBytes) {
  /**
   * With this, SIGQUIT makes the JVM collect, and print what is left. It needs no attach socket.
   */
  static final String JAVA_OPTION = "-XX:+PrintClassHistogram";

  private static final Pattern TOTAL = Pattern.compile("(?m)^Total +\\d+ +(\\d+)\n");

  static Footprint of(TestNode node, Command controller) throws IOException {
    int before = heapTotals(controller).size();
    node.host().sh("kill -QUIT $1", controller.pid());
    Wait.eventually(() -> assertThat(heapTotals(controller)).hasSize(before + 1));
    Path process = Path.of("/proc/" + controller.process().pid());
    return new Footprint(
        count(process.resolve("fd")),
        count(process.resolve("task")),
        heapTotals(controller).get(before));
  }

  /** Pools of threads and connections fill and drain by a few; a leak grows with the sandboxes. */
  void assertNoGrowthSince(Footprint first) {
    String both = this + " after " + first;
    assertThat(descriptors).as(both).isLessThanOrEqualTo(first.descriptors + 6);
    assertThat(threads).as(both).isLessThanOrEqualTo(first.threads + 10);
    assertThat(heapBytes).as(both).isLessThanOrEqualTo(first.heapBytes + (1 << 20));
  }

  @Override
  public String toString() {
    return "%d descriptors, %d threads, %d KiB of heap"
        .formatted(descriptors, threads, heapBytes >> 10);
  }

  private static List<Long> heapTotals(Command controller) throws IOException {
    return TOTAL
        .matcher(Files.readString(controller.outFile()))
        .results()
        .map(total -> Long.valueOf(total.group(1)))
        .toList();
  }

  private static long count(Path directory) throws IOException {
    try (var entries = Files.list(directory)) {
      return entries.count();
    }
  }
}
