package io.sandsweep.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * {@code make bench}: sandsweep and its peers, side by side on real trees, mounts and processes.
 *
 * <p>Arguments name the benchmarks, or else all run. {@code -Dscale=10} makes the work ten times as
 * large, and leaves out the peers that would take minutes. On the busy node, {@code -Dof} says what
 * there is more of: pods, namespaces or descriptors.
 */
public final class Bench {
  static final int SCALE = Integer.getInteger("scale", 1);
  private static final String SCALED = System.getProperty("of", "pods");
  static final int RUNS = Integer.getInteger("runs", 5);

  interface Benchmark {
    void run(TestNode node, Inside inside) throws Exception;
  }

  private interface BusyBenchmark {
    void run(Site site) throws Exception;
  }

  private Bench() {}

  public static void main(String[] args) throws Exception {
    // These share one busy node, and each leaves it as it was. From holders on, it has a crowd.
    var shared = new LinkedHashMap<String, BusyBenchmark>();
    shared.put("start", StartBench::run);
    shared.put("churn", CpuBench::churn);
    shared.put("shell", CpuBench::loopingShell);
    shared.put("stuck", CpuBench::allHeld);
    shared.put("mounts", FootprintBench::amongManyMounts);
    shared.put("holders", LookBench::holders);
    shared.put("wake", WakeBench::amongACrowd);
    var alone = new LinkedHashMap<String, Benchmark>();
    alone.put("empty-wake", WakeBench::run);
    alone.put("footprint", FootprintBench::inTheChartsPod);
    alone.put("remove", RemoveBench::files);
    alone.put("orphans", RemoveBench::orphans);
    alone.put("table", LookBench::table);
    alone.put("plan", ClusterBench::plan);
    alone.put("plan-by-proxy", ClusterBench::planByProxy);
    alone.put("plugin-why", ClusterBench::why);
    // These start real clusters of their own.
    var real = new LinkedHashMap<String, Runnable>();
    real.put("kubelet", StuckPodsBench::run);
    real.put("protection", ProtectionBench::run);
    List<Set<String>> names = List.of(shared.keySet(), alone.keySet(), real.keySet());
    assertThat(List.of(args)).isSubsetOf(names.stream().flatMap(Set::stream).toList());
    assertThat(SCALED).isIn("pods", "namespaces", "descriptors");
    if (args.length > 0) {
      names.forEach(group -> group.retainAll(List.of(args)));
    }
    if (!shared.isEmpty()) {
      onANode(
          (node, inside) -> {
            var site = new Site(node, inside);
            for (var benchmark : shared.entrySet()) {
              announce(benchmark.getKey());
              benchmark.getValue().run(site);
            }
            site.busy.assertUntouched();
          });
    }
    for (var benchmark : alone.entrySet()) {
      announce(benchmark.getKey());
      onANode(benchmark.getValue());
    }
    for (var benchmark : real.entrySet()) {
      announce(benchmark.getKey());
      benchmark.getValue().run();
    }
  }

  private static void onANode(Benchmark benchmark) throws Exception {
    try (var node = new TestNode();
        var inside = new Inside(node)) {
      node.variable("SANDSWEEP_JAVA_OPTS", System.getenv("SANDSWEEP_JAVA_OPTS"));
      benchmark.run(node, inside);
      node.verify();
    }
  }

  private static void announce(String name) throws IOException {
    System.out.printf(
        "%n%s, at scale %d, under a load of %s%n",
        name, SCALE, Files.readString(Path.of("/proc/loadavg")).split(" ", 2)[0]);
  }

  /** {@code count}, times the scale if it is {@code what} that is scaled. */
  static int scaled(String what, int count) {
    return SCALED.equals(what) ? SCALE * count : count;
  }

  /** Unlike Awaitility, fine enough to time with. */
  static void spinUntil(Duration step, BooleanSupplier condition) {
    long deadline = System.nanoTime() + Duration.ofMinutes(10).toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("still waiting after ten minutes");
      }
      LockSupport.parkNanos(step.toNanos());
    }
  }

  /** Returns the time of the first line of the log that has both. */
  static Instant awaitLine(Controller controller, String id, String text) {
    Supplier<Optional<String>> line =
        () ->
            controller.log().lines().filter(it -> it.contains(id) && it.contains(text)).findFirst();
    spinUntil(Duration.ofMillis(50), () -> line.get().isPresent());
    return Instant.parse(line.get().orElseThrow().split(" ", 2)[0]);
  }

  static Result expect(int exitCode, Command command) {
    Result result = command.await(Duration.ofMinutes(10));
    assertThat(result.exitCode()).as("%s", result).isEqualTo(exitCode);
    return result;
  }

  static void setMode(TestNode node, String mode) {
    node.editNode(object -> object.withObject("/metadata/labels").put("sandsweep/mode", mode));
  }

  /** One second, with the probes and scrapes at the chart's periods. */
  static void tick(Controller controller, long second) throws InterruptedException {
    if (second % 10 == 0) {
      controller.get("/readyz");
    }
    if (second % 30 == 0) {
      controller.get("/healthz");
      controller.metrics();
    }
    Thread.sleep(1000);
  }

  /** For each minute of ticks. */
  static Samples cpu(String what, Controller controller, int minutes) throws InterruptedException {
    ProcessHandle process = controller.command().process();
    var cpu = new Samples(what, "% of a core");
    for (int minute = 0; minute < minutes; minute++) {
      Duration before = process.info().totalCpuDuration().orElseThrow();
      for (int second = 0; second < 60; second++) {
        tick(controller, second);
      }
      cpu.add(process.info().totalCpuDuration().orElseThrow().minus(before).toMillis() / 600.0);
    }
    return cpu;
  }

  /** The API requests since the {@code skipped} first, by kind. */
  static void printRequests(String when, TestNode node, int skipped) {
    Map<String, Long> counts =
        node.api().requests().stream()
            .skip(skipped)
            .collect(
                Collectors.groupingBy(
                    request -> request.verb() + " " + request.resource(),
                    TreeMap::new,
                    Collectors.counting()));
    System.out.printf(
        "  requests %s: %s; %d open watches%n", when, counts, node.api().openWatches());
  }

  static void printScrape(Controller controller) {
    String text = controller.metrics().text();
    System.out.printf(
        "  a scrape: %d series, %d bytes%n",
        text.lines().filter(line -> !line.startsWith("#")).count(), text.length());
  }

  /** A field of {@code /proc/PID/status}, such as VmRSS, in MiB. */
  static double mebibytes(ProcessHandle process, String field) throws IOException {
    return mebibytes(Path.of("/proc/" + process.pid() + "/status"), field);
  }

  static double mebibytes(Path file, String field) throws IOException {
    return Files.readAllLines(file).stream()
        .filter(line -> line.startsWith(field + ":"))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
        .findFirst()
        .orElseThrow();
  }
}
