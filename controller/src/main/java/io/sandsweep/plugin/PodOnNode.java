package io.sandsweep.plugin;

import static java.util.stream.Collectors.joining;

import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.NodeReports;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.plugin.remote.Unanswered;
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
record PodOnNode(String node, List<Report.SandboxView> sandboxes, List<Unanswered> unanswered) {
  /**
   * A StatefulSet's pod shares its name with its predecessor, which may be on any node and out of
   * the API. So unless the listed pod's node has a {@code preferred} sandbox, every node is asked.
   * Where no node has one, it settles for the others of that name.
   */
  static PodOnNode find(
      Cluster cluster, Target pod, @Nullable String node, Predicate<Report.SandboxView> preferred)
      throws IOException {
    Replies<Report> replies = search(cluster, pod, node, preferred);
    Optional<PodOnNode> found =
        choose(replies, pod, preferred).or(() -> choose(replies, pod, any -> true));
    if (found.isPresent()) {
      return found.get();
    }
    Unanswered.warn(replies.unanswered());
    throw replies.unanswered().isEmpty()
        ? new Exit.Failure(
            Exit.USAGE,
            (node == null ? "no node has anything" : node + " has nothing") + " of " + pod)
        : new Exit.Failure(Exit.CANNOT_KNOW, "no node that answered has anything of " + pod);
  }

  private static Replies<Report> search(
      Cluster cluster, Target pod, @Nullable String node, Predicate<Report.SandboxView> preferred)
      throws IOException {
    var reports = new NodeReports(cluster);
    var filter = new ReportFilter(List.of(pod.qualified()), List.of());
    if (node != null) {
      cluster.requireNode(Target.requireName(node));
      return reports.from(List.of(node), filter);
    }
    Optional<String> listedOn =
        new Workloads(cluster.reader())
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
          "%s has a sandbox on each of %s; choose with --node"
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

  List<String> ids() {
    return sandboxes.stream().map(Report.SandboxView::id).toList();
  }
}
