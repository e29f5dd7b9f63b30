package io.sandsweep.plugin.remote;

import static java.util.stream.Collectors.joining;

import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The sandboxes that a pod's name stands for, on one node.
 *
 * @param unanswered the nodes that may have others of that name
 */
public record PodOnNode(
    String node, List<Report.SandboxView> sandboxes, List<Unanswered> unanswered) {
  /**
   * A StatefulSet's pod shares its name with its predecessor, which may be on any node and out of
   * the API. So unless the listed pod's node has a {@code preferred} sandbox, every node is asked.
   * Where no node has one, it settles for the others of that name.
   */
  public static PodOnNode find(
      Cluster cluster, Target pod, @Nullable String node, Predicate<Report.SandboxView> preferred)
      throws IOException {
    Replies<Report> replies = search(cluster, pod, node, preferred);
    Optional<PodOnNode> found =
        choose(replies, pod, preferred).or(() -> choose(replies, pod, any -> true));
    if (found.isPresent()) {
      return found.get();
    }
    UnansweredPrinter.warn(replies.unanswered());
    throw replies.unanswered().isEmpty()
        ? new Exit.Failure(
            Exit.USAGE, "nothing of " + pod + " is left on " + (node == null ? "any node" : node))
        : new Exit.Failure(
            Exit.CANNOT_KNOW, "nothing of " + pod + " is left on the nodes that answered");
  }

  private static Replies<Report> search(
      Cluster cluster, Target pod, @Nullable String node, Predicate<Report.SandboxView> preferred)
      throws IOException {
    var reports = new NodeReports(cluster);
    var filter = new ReportFilter(List.of(pod.qualified()), List.of());
    if (node != null) {
      cluster.requireNode(node);
      return reports.from(List.of(node), filter);
    }
    Optional<String> listedOn =
        cluster
            .workloads()
            .pod(pod.namespace(), pod.name())
            .map(Workloads.Pod::node)
            .filter(name -> !name.isEmpty());
    if (listedOn.isPresent()) {
      Replies<Report> own = reports.from(List.of(listedOn.get()), filter);
      if (!own.unanswered().isEmpty() || choose(own, pod, preferred).isPresent()) {
        return own;
      }
    }
    return reports.fromAll(filter);
  }

  private static Optional<PodOnNode> choose(
      Replies<Report> replies, Target pod, Predicate<Report.SandboxView> wanted) {
    List<PodOnNode> found =
        replies.answered().stream()
            .map(it -> new PodOnNode(it.node(), matching(it, pod, wanted), replies.unanswered()))
            .filter(it -> !it.sandboxes.isEmpty())
            .toList();
    if (found.size() > 1) {
      throw new Exit.Failure(
          Exit.USAGE,
          "something of %s is left on each of %s; choose one with --node"
              .formatted(pod, found.stream().map(PodOnNode::node).collect(joining(", "))));
    }
    return found.stream().findFirst();
  }

  private static List<Report.SandboxView> matching(
      Reply<Report> reply, Target pod, Predicate<Report.SandboxView> wanted) {
    return reply.document().sandboxes().stream()
        .filter(sandbox -> sandbox.name().equals(pod.qualified()))
        .filter(wanted)
        .toList();
  }

  public List<String> ids() {
    return sandboxes.stream().map(Report.SandboxView::id).toList();
  }
}
