package io.sandsweep.e2e.bench;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Measurements of one thing. */
final class Samples {
  private final String what;
  private final String unit;
  private final List<Double> values = new CopyOnWriteArrayList<>();

  interface Work {
    void run() throws Exception;
  }

  Samples(String what) {
    this(what, "ms");
  }

  Samples(String what, String unit) {
    this.what = what;
    this.unit = unit;
  }

  void add(double value) {
    values.add(value);
  }

  void addSince(long nanoTime) {
    add((System.nanoTime() - nanoTime) / 1e6);
  }

  void time(Work work) throws Exception {
    long start = System.nanoTime();
    work.run();
    addSince(start);
  }

  double median() {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
  }

  /** With its ratio to each peer that was measured. */
  void print(Samples... peers) {
    if (values.isEmpty()) {
      return;
    }
    String ratios =
        Arrays.stream(peers)
            .filter(peer -> !peer.values.isEmpty())
            .map(peer -> "  %.2fx %s".formatted(median() / peer.median(), peer.what))
            .collect(Collectors.joining());
    System.out.printf(
        "  %-52s %9.2f %s (%.2f to %.2f, n=%d)%s%n",
        what,
        median(),
        unit,
        Collections.min(values),
        Collections.max(values),
        values.size(),
        ratios);
  }
}
