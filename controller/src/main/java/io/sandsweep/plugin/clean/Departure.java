package io.sandsweep.plugin.clean;

import io.sandsweep.model.PodCause;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.NodeReports;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Progress;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * What became of a deleted pod once the node had done its part. Only the kubelet can finish it.
 *
 * @param blocking what the node says still keeps it, unless it has gone
 */
record Departure(boolean gone, List<Report.FindingView> blocking) {
  /** The kubelet tries an unmount again after at most 2m2s. */
  static final Duration LONGEST_WAIT = Duration.ofMinutes(3);

  private static final Duration POLL = Duration.ofSeconds(1);
  private static final Duration ASK_EVERY = Duration.ofSeconds(10);

  /** These only say that the kubelet has not finished, so its next try may end them. */
  private static final Set<String> WORTH_WAITING =
      Set.of(
          PodCause.WaitingForKubelet.class.getSimpleName(),
          PodCause.UnpublishPending.class.getSimpleName(),
          PodCause.Unexplained.class.getSimpleName());

  /**
   * Ends early once the node has given the same cause twice: the first time, it may not have looked
   * again.
   */
  static Departure await(Cluster cluster, Pod pod) throws IOException {
    Instant giveUp = Instant.now().plus(LONGEST_WAIT);
    Instant askAgain = Instant.now();
    List<Report.FindingView> findings = List.of();
    try (var shown =
        Progress.anywhere(() -> "waiting for the kubelet's next try, which can take two minutes")) {
      while (cluster
          .workloads()
          .pod(pod.namespace(), pod.name())
          .filter(it -> it.uid().equals(pod.uid()))
          .isPresent()) {
        if (!Instant.now().isBefore(askAgain)) {
          List<String> earlier = causes(findings);
          findings = findings(cluster, pod);
          if (Instant.now().isAfter(giveUp)
              || (!earlier.isEmpty() && earlier.equals(causes(findings)))) {
            return new Departure(false, findings);
          }
          askAgain = Instant.now().plus(ASK_EVERY);
        }
        Threads.pause(POLL);
      }
    }
    return new Departure(true, List.of());
  }

  private static List<Report.FindingView> findings(Cluster cluster, Pod pod) throws IOException {
    return new NodeReports(cluster)
            .from(List.of(pod.node()), new ReportFilter(List.of(pod.uid()), List.of()))
            .answered()
            .stream()
            .flatMap(reply -> reply.document().findings().stream())
            .filter(it -> pod.uid().equals(it.sandboxId()))
            .toList();
  }

  /** Those that waiting does not end. */
  private static List<String> causes(List<Report.FindingView> findings) {
    return findings.stream()
        .map(Report.FindingView::cause)
        .filter(cause -> !WORTH_WAITING.contains(cause))
        .toList();
  }
}
