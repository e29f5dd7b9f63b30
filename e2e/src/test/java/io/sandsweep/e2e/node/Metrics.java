package io.sandsweep.e2e.node;

import java.util.Arrays;
import java.util.List;

/** One scrape of {@code /metrics}. */
public record Metrics(String text) {
  /**
   * The sum of the series that have this name and these labels, each given as {@code key=value}.
   */
  public double value(String name, String... labels) {
    List<String> series = series(name, labels);
    if (series.isEmpty()) {
      throw new AssertionError("no series " + name + Arrays.toString(labels) + " in:\n" + text);
    }
    return series.stream()
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }

  public List<String> series(String name, String... labels) {
    return text.lines()
        .filter(line -> line.startsWith(name + " ") || line.startsWith(name + "{"))
        .filter(line -> Arrays.stream(labels).allMatch(label -> hasLabel(line, label)))
        .toList();
  }

  private static boolean hasLabel(String line, String label) {
    String written = label.replaceFirst("=", "=\"") + "\"";
    return line.contains("{" + written) || line.contains("," + written);
  }
}
