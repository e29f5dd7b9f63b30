package io.sandsweep.reference;

import static io.sandsweep.reference.Markdown.code;
import static io.sandsweep.reference.Markdown.codeList;
import static io.sandsweep.reference.Markdown.table;

import io.sandsweep.model.Workload;
import io.sandsweep.report.Metrics;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.sandbox.status.GaugeSource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** The metrics, from a scrape of the real registry. */
final class MetricBlocks {
  private static final List<String> HEADINGS = List.of("Metric", "Type", "Labels", "Meaning");

  /** Its help, its type, and the labels of its first series. */
  private static final Pattern FAMILY =
      Pattern.compile("# HELP (\\w+) (.*)\n# TYPE \\1 (\\w+)\n\\w+(\\{.*})?");

  private static final Pattern LABEL = Pattern.compile("(\\w+)=\"");

  private MetricBlocks() {}

  static Map<String, String> all() throws ReflectiveOperationException {
    var metrics = new Metrics("0");
    // Some gauges exist only while something is wrong.
    metrics.observed(Reports.status(List.of(Reports.stuck(0))));
    metrics.recorded(Map.of(), Map.of(new Workload("DaemonSet", "logging", "filebeat"), 1));
    Map<String, List<String>> everywhere = rows(metrics.scrape());

    gaugesOfMesos().forEach(gauge -> metrics.register((GaugeSource) gauge));
    Map<String, List<String>> onMesos = rows(metrics.scrape());
    onMesos.keySet().removeAll(everywhere.keySet());

    return Map.of(
        "metrics", table(HEADINGS, everywhere.values().stream()),
        "metrics of Mesos", table(HEADINGS, onMesos.values().stream()));
  }

  private static Map<String, List<String>> rows(String scrape) {
    var byName = new TreeMap<String, List<String>>();
    for (var family : FAMILY.matcher(scrape).results().toList()) {
      String name = family.group(1);
      String labels =
          codeList(
              LABEL
                  .matcher(String.valueOf(family.group(4)))
                  .results()
                  .map(label -> label.group(1)));
      byName.put(name, List.of(code(name), family.group(3), labels, family.group(2)));
    }
    return byName;
  }

  /** By reflection, since the only other way to them starts a thread that asks a Mesos agent. */
  private static List<?> gaugesOfMesos() throws ReflectiveOperationException {
    Class<?> type = Class.forName("io.sandsweep.orchestrator.mesos.VolumeGauges");
    var constructor = type.getDeclaredConstructor(Consumer.class);
    var readings = type.getDeclaredMethod("readings");
    constructor.setAccessible(true);
    readings.setAccessible(true);
    Consumer<Object> noListener = volumes -> {};
    return (List<?>) readings.invoke(constructor.newInstance(noListener));
  }
}
