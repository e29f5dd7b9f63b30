package io.sandsweep.e2e.bench;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.e2e.api.Containers;
import io.sandsweep.e2e.api.FakeApi;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.SocksProxy;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * The plugin: {@code why} on one real node, and {@code plan} across simulated agents, which repeat
 * one real node's answer.
 */
final class ClusterBench {
  private static final int AGENTS = 500;
  private static final int PODS_LEFT = 30;

  private ClusterBench() {}

  static void plan(TestNode node, Inside inside) throws Exception {
    Containers.Output answer = realAnswer(node);
    for (int seconds : new int[] {0, 1, 3}) {
      across(answer, Duration.ofSeconds(seconds), false);
    }
  }

  /** Behind a proxy, each exec is a kubectl of its own. */
  static void planByProxy(TestNode node, Inside inside) throws Exception {
    across(realAnswer(node), Duration.ZERO, true);
  }

  /** From a laptop's shell to the holder, through a real node's command and controller. */
  static void why(TestNode node, Inside inside) throws Exception {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));
    TestCluster.listAgent(node);
    node.run("--stuck-after=0s");
    node.awaitEvent("UnmountStuck");
    var whole = new Samples("kubectl sandsweep why POD");
    var fromEvents = new Samples("the same, from its events");
    try (var laptop = new Laptop(node.api())) {
      for (int run = 0; run < Bench.RUNS; run++) {
        whole.time(
            () ->
                assertThat(laptop.kubectl("sandsweep", "why", pod.name()))
                    .isStuck()
                    .prints(holder.pidInWords()));
        fromEvents.time(
            () ->
                assertThat(laptop.kubectl("sandsweep", "why", pod.name(), "--context=owner"))
                    .isStuck()
                    .prints(holder.pidInWords()));
      }
    }
    whole.print();
    fromEvents.print();
  }

  private static Containers.Output realAnswer(TestNode node) throws Exception {
    for (int pod = 0; pod < PODS_LEFT; pod++) {
      node.gonePod().secret("token").emptyDir("cache");
    }
    var controller = node.run("--mode=observe");
    eventually(() -> assertThat(node.json("plan").items("steps")).hasSize(20));
    var one = new Samples("sandsweep plan, on one real node");
    for (int run = 0; run < Bench.RUNS; run++) {
      one.time(() -> Bench.expect(1, node.start("plan", "-o", "json")));
    }
    one.print();
    Result real = node.json("plan");
    controller.stop();
    System.out.printf("  its answer: %d bytes%n", real.out().length());
    return new Containers.Output(real.exitCode(), real.out().getBytes(UTF_8), "");
  }

  private static void across(Containers.Output answer, Duration delay, boolean hasProxy)
      throws Exception {
    var all =
        new Samples(
            "plan, %d agents that take %d s each%s"
                .formatted(AGENTS, delay.toSeconds(), hasProxy ? ", by proxy" : ""));
    try (var api = FakeApi.start();
        var laptop = new Laptop(api);
        var proxy = new SocksProxy(api)) {
      if (hasProxy) {
        laptop.useProxy(proxy);
      }
      for (int agent = 0; agent < AGENTS; agent++) {
        TestCluster.addSimulatedNode(
            api,
            "node-" + agent,
            command -> {
              LockSupport.parkNanos(delay.toNanos());
              return answer;
            });
      }
      for (int run = 0; run < Bench.RUNS; run++) {
        all.time(
            () -> assertThat(laptop.plugin("plan")).isStuck().prints("On " + AGENTS + " nodes"));
      }
    }
    all.print();
  }
}
