package io.sandsweep.plugin.cluster;

import io.sandsweep.plugin.cluster.ClusterStatus.Blind;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Judges one namespace by its own pods and events, for a user who may read nothing else. Whether
 * the agents work cannot be seen from there, so an overdue pod without an event is no all-clear.
 */
public final class NamespaceVerdict {
  private static final Duration TIME_TO_REPORT =
      Agent.USUAL_STUCK_AFTER.plus(ClusterVerdict.DELIVERY);

  private NamespaceVerdict() {}

  public static ClusterStatus judge(
      List<Workloads.Pod> pods,
      List<AgentEvent> events,
      Instant now,
      ClusterVerdict.Kubectl kubectl) {
    List<Open> findings =
        AgentEvent.stillOpen(events).stream()
            .map(event -> event.asFinding(true, now, kubectl.command(event.why())))
            .sorted(Comparator.comparing(Open::since))
            .toList();
    List<Blind> blind =
        pods.stream()
            .filter(pod -> pod.isOverdueAt(now.minus(TIME_TO_REPORT)))
            .filter(
                pod -> findings.stream().noneMatch(it -> pod.qualifiedName().equals(it.sandbox())))
            .collect(
                Collectors.toMap(
                    Workloads.Pod::node,
                    pod ->
                        new Blind(
                            pod.node(),
                            "pod %s is overdue, and no event in its namespace says why"
                                .formatted(pod.qualifiedName())),
                    (first, later) -> first,
                    TreeMap::new))
            .values()
            .stream()
            .toList();
    long nodes =
        Stream.concat(pods.stream().map(Workloads.Pod::node), findings.stream().map(Open::node))
            .filter(node -> !node.isEmpty())
            .distinct()
            .count();
    return new ClusterStatus((int) nodes, findings, blind, List.of());
  }
}
