package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Workshop;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.node.ObjectNode;

/**
 * The largest node that is served, and one that is near each limit and too large in all. The limits
 * follow the heap, so a smaller one keeps the test short, and {@code -Dheap} sets it in MiB.
 */
class AllLimitsTest {
  private static final int HEAP_MIB = Integer.getInteger("heap", 32);
  private static final Duration PATIENCE = Duration.ofSeconds(scaled(1_200));

  /** Gone pods with four mounts each, in rows of 400 bytes, and some with a great many entries. */
  private static final String PODS =
      """
      import uuid
      for n in range(%d):
          pod = f'{path}/pods/{uuid.uuid4()}'
          for volume in range(4):
              source = f'{path}/sources/{n}-{volume}-' + 's' * 170
              target = f'{pod}/volumes/kubernetes.io~secret/{volume}'
              os.makedirs(source), os.makedirs(target)
              assert libc.mount(source.encode(), target.encode(), None, 0x1000, None) == 0
          for entry in range(%d if n < 12 else 0):
              os.mkdir(f'{pod}/{entry}' + 'e' * 200)
      """;

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS) // Each wait has its own, shorter bound.
  void nodeNearAllItsLimitsIsServedOrRefusedWithinTheHeap(TestNode node) {
    node.kubeletRoot().mountTmpfs("512m").resolve("pods").mkdirs();
    // Binds of a shared mount would all be peers, which costs the kernel quadratic time.
    node.host().exec("mount", "--make-private", node.path("kubelet/sources").mountTmpfs("64m"));
    var held = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(held.mount("data"));
    int pods = scaled(6_200);
    Python.run(node.process("kubelet"), node.kubeletRoot(), PODS.formatted(pods, scaled(4_900)));
    var workshop = new Workshop(node.host());
    for (int i = 0; i < 3; i++) {
      workshop.namespace();
    }
    for (int i = 0; i < scaled(10_000); i++) {
      ObjectNode pod = Json.object();
      pod.putObject("metadata").put("namespace", "a").put("name", "p" + i).put("uid", "u" + i);
      pod.putObject("spec").put("nodeName", TestNode.NAME);
      node.api().put(Resource.PODS, pod);
    }
    // The JVM and the records do not shrink with the limits, so the smallest heap gets more.
    String options = node.variables().get("SANDSWEEP_JAVA_OPTS") + " -Xlog:gc:stderr";
    node.variable(
        "SANDSWEEP_JAVA_OPTS", options + " -Xms16m -Xmx%dm".formatted(Math.max(HEAP_MIB, 46)));

    NodePath more = node.kubeletRoot().resolve("pods/more-");
    workshop.directories(more, scaled(9_900) - pods);
    assertThat(node.scan()).exitedWith(3).logs("too much together");
    node.host().sh("rmdir \"$1\"*", more);

    // While it only observes, every pod is stuck, and is inspected, searched and reported.
    var observer = node.startController("--stuck-after=0s", "--resync=1s", "--mode=observe");
    await(observer, () -> observer.log().contains(holder.pidInWords()));
    node.path("change").mountTmpfs("1m");
    observer.awaitPass().stop();
    var controller = node.startController("--stuck-after=0s", "--resync=5s");
    await(controller, () -> podsOn(node) == 1);

    assertThat(node.kubeletRoot().resolve("pods").list()).containsExactly(held.id());
    System.out.printf(
        "At most %d MiB survived a full collection%n",
        Math.max(observer.mostHeapInUse(), controller.mostHeapInUse()));
  }

  private static void await(Controller controller, BooleanSupplier done) {
    Awaitility.await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(500))
        .until(() -> !controller.command().isAlive() || done.getAsBoolean());
    assertThat(controller.log().lines().filter(line -> line.contains("OutOfMemoryError")))
        .isEmpty();
  }

  private static int podsOn(TestNode node) {
    return node.kubeletRoot().resolve("pods").list().size();
  }

  private static int scaled(int at128MiB) {
    return at128MiB * HEAP_MIB / 128;
  }
}
