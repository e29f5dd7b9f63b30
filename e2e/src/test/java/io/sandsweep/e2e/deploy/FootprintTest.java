package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Measures what the chart's resources are based on. See "Resources" in docs/install.md. */
class FootprintTest {
  private static final int PODS = 110;

  @Test
  @Timeout(value = 10, unit = MINUTES)
  @EnabledIfSystemProperty(named = "footprint", matches = "true", disabledReason = "takes minutes")
  void fullNodeFitsTheChartsResources(TestNode node, @TempDir Path directory) throws Exception {
    var volume = node.volumeWithCanaries();
    for (int i = 0; i < PODS; i++) {
      node.runningPod().csi("data", volume).secret("token");
    }
    var gone = node.gonePod().csi("data", volume);
    var holder = node.openFileIn(gone.mount("data"));
    var image = Image.assemble(directory.toRealPath());

    try (var pod = new ChartPod(node, image, "mode=clean,grace=0s,retention=0s,stuckAfter=1s")) {
      var controller = pod.start();
      node.awaitEvent("UnmountStuck");
      holder.exit();
      eventually(() -> assertThat(gone).isRemoved());
      idle(controller, Duration.ofMinutes(1));

      ProcessHandle process = controller.command().process();
      Duration period = Duration.ofMinutes(3);
      Duration before = cpu(process);
      idle(controller, period);
      double cores = (double) cpu(process).minus(before).toMillis() / period.toMillis();
      long peak = peakResidentBytes(process);
      System.out.printf(
          "peak resident %d MiB, idle CPU %.1f millicores%n", peak >> 20, cores * 1e3);

      assertThat(cores).isLessThan(resource("/requests/cpu"));
      assertThat((double) peak).isLessThan(resource("/requests/memory"));
    }
  }

  /** Probes and scrapes at the chart's periods. */
  private static void idle(Controller controller, Duration period) throws InterruptedException {
    for (int second = 0; second < period.toSeconds(); second += 10) {
      controller.get("/readyz");
      if (second % 30 == 0) {
        controller.get("/healthz");
        controller.metrics();
      }
      Thread.sleep(10_000);
    }
  }

  private static Duration cpu(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow();
  }

  private static long peakResidentBytes(ProcessHandle process) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
        .filter(line -> line.startsWith("VmHWM:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .findFirst()
        .orElseThrow();
  }

  private static double resource(String pointer) {
    String amount = Manifests.render().container().at("/resources" + pointer).asString();
    return new Quantity(amount).getNumericalAmount().doubleValue();
  }
}
