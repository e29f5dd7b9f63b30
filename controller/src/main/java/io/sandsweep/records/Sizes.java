package io.sandsweep.records;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.tree.TreeSize;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Measures the files that steps would delete, move or protect. It runs on a host thread. */
final class Sizes {
  /**
   * It hands back what it has after this long, so that a vast tree holds back no earlier result.
   */
  private static final Duration BATCH = Duration.ofSeconds(1);

  private Sizes() {}

  static Map<PlannedStep.Key, TreeSize.Total> of(List<Forecast.Previewed> steps) {
    Host.lowerIoPriority();
    long began = System.nanoTime();
    var sizes = new HashMap<PlannedStep.Key, TreeSize.Total>();
    for (Forecast.Previewed step : steps) {
      sizes.put(
          PlanRecord.keyOf(step),
          step.files().stream()
              .map(file -> measure(step.root(), file))
              .reduce(TreeSize.Total.NONE, TreeSize.Total::plus));
      if (System.nanoTime() - began > BATCH.toNanos()) {
        break;
      }
    }
    return sizes;
  }

  /** Enters no mount and follows no symlink below the root's parent. */
  private static TreeSize.Total measure(HostPath root, HostPath file) {
    try (Directory base = Directory.at(root.parent());
        Directory parent = base.descend(file.parent().relativeTo(root.parent()))) {
      return TreeSize.of(parent, file.name());
    } catch (IOException goneOrBehindAMount) {
      return TreeSize.Total.NONE;
    }
  }
}
