package io.sandsweep.model;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Narrows a {@link Report} to what bears on some sandboxes or volumes. With neither it keeps all.
 *
 * @param sandboxes ids or names
 * @param volumes names or handles
 */
public record ReportFilter(List<String> sandboxes, List<String> volumes) {
  public boolean keepsAll() {
    return sandboxes.isEmpty() && volumes.isEmpty();
  }

  public Report apply(Report report) {
    if (keepsAll()) {
      return report;
    }
    List<Report.SandboxView> kept = report.sandboxes().stream().filter(this::matches).toList();
    // A pod can have a finding when nothing of it is left on the node.
    Set<String> ids =
        Stream.concat(sandboxes.stream(), kept.stream().map(Report.SandboxView::id))
            .collect(toSet());

    return new Report(
        report.version(),
        report.node(),
        report.known(),
        report.unknown(),
        kept,
        report.changes(),
        report.findings().stream()
            .filter(
                finding ->
                    ids.contains(finding.sandboxId())
                        || sandboxes.stream().anyMatch(name -> name.equals(finding.sandbox()))
                        || finding.volumes().stream().anyMatch(this::matches))
            .toList());
  }

  private boolean matches(Report.SandboxView sandbox) {
    return sandboxes.contains(sandbox.id())
        || sandboxes.contains(sandbox.name())
        || sandbox.volumes().stream().anyMatch(this::matches);
  }

  private boolean matches(Volume volume) {
    return volumes.contains(volume.name()) || volumes.contains(volume.handle());
  }
}
