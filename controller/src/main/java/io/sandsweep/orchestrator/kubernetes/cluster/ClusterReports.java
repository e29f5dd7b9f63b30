package io.sandsweep.orchestrator.kubernetes.cluster;

import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Report;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Gathers a cluster's Warnings, and refuses a flood of them before it fills the heap. */
final class ClusterReports implements Fields.Receiver {
  /** About what one costs in memory, without its text. */
  private static final int BYTES_PER_REPORT = 700;

  private final List<Report> reports = new ArrayList<>();
  private final Map<String, Long> bytesByNamespace = new HashMap<>();
  private long bytesLeft;

  ClusterReports(long mostBytes) {
    bytesLeft = mostBytes;
  }

  @Override
  public void accept(JsonNode event) throws IOException {
    Report report = Report.of(event);
    long bytes =
        BYTES_PER_REPORT
            + size(report.note())
            + size(report.reason())
            + report.marks().values().stream().mapToLong(ClusterReports::size).sum();
    bytesByNamespace.merge(report.namespace(), bytes, Long::sum);
    bytesLeft -= bytes;
    if (bytesLeft < 0) {
      throw new IOException(
          "there are too many with sandsweep's label, most of them in namespace "
              + Collections.max(bytesByNamespace.entrySet(), Map.Entry.comparingByValue())
                  .getKey());
    }
    reports.add(report);
  }

  List<Report> reports() {
    return reports;
  }

  private static long size(String text) {
    return text.chars().allMatch(c -> c <= 0xFF) ? text.length() : 2L * text.length();
  }
}
