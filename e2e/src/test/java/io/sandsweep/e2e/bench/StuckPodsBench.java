package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.cluster.Agent;
import io.sandsweep.e2e.cluster.Canaries;
import io.sandsweep.e2e.cluster.Cluster;
import io.sandsweep.e2e.cluster.LocalNode;
import io.sandsweep.e2e.cluster.Patience;
import io.sandsweep.e2e.cluster.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * On a real cluster, from a pod's deletion until it has left the API and its disk is detached: the
 * kubelet alone, and then with sandsweep. Each run deletes one pod with each fault, all at once.
 */
final class StuckPodsBench {
  private static final Duration LIMIT = Duration.ofSeconds(60);

  /** What became of the pods with one fault. */
  private static final class Row {
    final Samples seconds;
    final List<Canaries> files = new ArrayList<>();
    int stuck;

    Row(Fault fault) {
      seconds = new Samples(fault.toString(), "s");
    }
  }

  private StuckPodsBench() {}

  static void run() {
    // The pods that the kubelet leaves would slow the next ones, so each side has its own cluster.
    try (var cluster = new Cluster(new LocalNode())) {
      measure("The kubelet alone", cluster.awaitReady(), 1);
    }
    try (var cluster = new Cluster(new LocalNode())) {
      cluster.awaitReady().agent().install();
      measure("The kubelet with sandsweep", cluster, Bench.RUNS);
    }
  }

  private static void measure(String who, Cluster cluster, int runs) {
    Map<Fault, Row> rows = new EnumMap<>(Fault.class);
    Stream.of(Fault.values()).forEach(fault -> rows.put(fault, new Row(fault)));
    for (int run = 0; run < runs; run++) {
      try (Tenant tenant = cluster.tenant("bench")) {
        deleteAll(Fault.startAll(tenant, List.of(Fault.values()), "Always"), rows);
      }
    }
    System.out.printf("%s, on Kubernetes %s%n", who, cluster.version());
    rows.forEach(StuckPodsBench::print);
  }

  private static void deleteAll(List<Fault.Victim> victims, Map<Fault, Row> rows) {
    Patience.pause(Agent.TIME_TO_NOTICE);
    long start = System.nanoTime();
    victims.forEach(victim -> victim.pod().delete());
    var left = new ArrayList<>(victims);
    while (!left.isEmpty() && System.nanoTime() - start < LIMIT.toNanos()) {
      Patience.pause(Duration.ofMillis(250));
      for (Fault.Victim freed : left.stream().filter(it -> it.pod().isFreed()).toList()) {
        rows.get(freed.fault()).seconds.add((System.nanoTime() - start) / 1e9);
        left.remove(freed);
      }
    }
    left.forEach(victim -> rows.get(victim.fault()).stuck++);
    victims.forEach(victim -> rows.get(victim.fault()).files.addAll(victim.files()));
  }

  private static void print(Fault fault, Row row) {
    row.seconds.print();
    if (row.stuck > 0) {
      System.out.printf("  %-52s not in %d s (n=%d)%n", fault, LIMIT.toSeconds(), row.stuck);
    }
    int lost = row.files.stream().mapToInt(Canaries::lost).sum();
    if (lost > 0) {
      System.out.printf("    LOST: %d of %d files%n", lost, row.files.size() * Canaries.COUNT);
    }
  }
}
