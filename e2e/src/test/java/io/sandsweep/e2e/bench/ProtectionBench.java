package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.cluster.Agent;
import io.sandsweep.e2e.cluster.Cluster;
import io.sandsweep.e2e.cluster.LocalNode;
import io.sandsweep.e2e.cluster.Patience;
import io.sandsweep.e2e.cluster.Pod;
import io.sandsweep.e2e.cluster.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * On a real cluster with every core busy: how often sandsweep protects a pod's files before the
 * kubelet or the driver deletes them. Each run has 40 pods, whose containers exit at once.
 */
final class ProtectionBench {
  private static final Duration LIMIT = Duration.ofSeconds(90);
  private static final Duration BETWEEN_ENDINGS = Duration.ofMillis(250);
  private static final List<Fault> FAULTS =
      List.of(Fault.SHARE_IN_EMPTY_DIR, Fault.FILES_THAT_THE_DRIVER_DELETES);

  /** Each run has two batches, and each batch has so many pods for each of the two faults. */
  private enum Ending {
    DELETION("deletion", 4),
    FORCE_DELETION("force deletion", 2),
    JOB("a job's end", 4);

    final String text;
    final int pods;

    Ending(String text, int pods) {
      this.text = text;
      this.pods = pods;
    }

    void cause(Pod pod) {
      switch (this) {
        case DELETION -> pod.delete();
        case FORCE_DELETION -> pod.forceDelete();
        case JOB -> pod.signal("TERM");
      }
    }
  }

  private record Case(Ending ending, Fault.Victim victim) {}

  /** Files that are whole while the teardown is unfinished do not count as protected. */
  private record Tally(int pods, int inTime, int unfinished) {
    Tally plus(Tally other) {
      return new Tally(pods + other.pods, inTime + other.inTime, unfinished + other.unfinished);
    }

    void print(String what) {
      String late =
          "%d lost files, %d unfinished".formatted(pods - inTime - unfinished, unfinished);
      System.out.printf("  %-66s %3d of %3d in time (%s)%n", what, inTime, pods, late);
    }
  }

  private ProtectionBench() {}

  static void run() {
    Map<String, Tally> tallies = new TreeMap<>();
    try (var cluster = new Cluster(new LocalNode())) {
      cluster.awaitReady().agent().install();
      for (int batch = 0; batch < 2 * Bench.RUNS; batch++) {
        try (Tenant tenant = cluster.tenant("bench")) {
          List<Case> cases = start(tenant);
          endWhileBusy(cluster, cases);
          for (Case each : cases) {
            tallies.merge(each.victim.fault() + ", " + each.ending.text, tally(each), Tally::plus);
          }
        }
      }
    }
    tallies.forEach((what, tally) -> tally.print(what));
    tallies.values().stream().reduce(Tally::plus).orElseThrow().print("all");
  }

  private static List<Case> start(Tenant tenant) {
    var cases = new ArrayList<Case>();
    for (Ending ending : Ending.values()) {
      List<Fault> faults =
          Collections.nCopies(ending.pods, FAULTS).stream().flatMap(List::stream).toList();
      Fault.startAll(tenant, faults, ending == Ending.JOB ? "Never" : "Always")
          .forEach(victim -> cases.add(new Case(ending, victim)));
    }
    return cases;
  }

  private static void endWhileBusy(Cluster cluster, List<Case> cases) {
    String spinners =
        cluster
            .node()
            .sh(
                "for core in $(seq $(nproc)); do timeout 300 sh -c 'while :; do :; done' & echo $!; done");
    try {
      Patience.pause(Agent.TIME_TO_NOTICE);
      for (Case each : cases) {
        each.ending.cause(each.victim.pod());
        Patience.pause(BETWEEN_ENDINGS);
      }
      long start = System.nanoTime();
      var left = new ArrayList<>(cases);
      while (!left.isEmpty() && System.nanoTime() - start < LIMIT.toNanos()) {
        Patience.pause(Duration.ofSeconds(1));
        left.removeIf(ProtectionBench::isTornDown);
      }
    } finally {
      cluster.node().sh("kill $1", spinners);
    }
  }

  /** Once the volume's directory has gone, nothing more can be deleted through it. */
  private static boolean isTornDown(Case each) {
    Pod pod = each.victim.pod();
    boolean inEmptyDir = each.victim.fault() == Fault.SHARE_IN_EMPTY_DIR;
    return !(inEmptyDir ? pod.emptyDir() : pod.diskMount()).exists();
  }

  private static Tally tally(Case each) {
    if (each.victim.files().stream().anyMatch(files -> files.lost() > 0)) {
      return new Tally(1, 0, 0);
    }
    return isTornDown(each) ? new Tally(1, 1, 0) : new Tally(1, 0, 1);
  }
}
