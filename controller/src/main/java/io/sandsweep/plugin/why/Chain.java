package io.sandsweep.plugin.why;

import io.sandsweep.model.Report;
import io.sandsweep.model.Unanswered;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.plugin.cluster.Workloads.Attachment;
import io.sandsweep.plugin.cluster.Workloads.Owner;
import io.sandsweep.plugin.cluster.Workloads.PersistentVolume;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that was learnt about a target, from the API and from the nodes.
 *
 * @param pod the target, if it is a pod that the API lists
 * @param attachments for a pod, only those that keep it from starting
 * @param owner the target, if it is a namespace or a workload that the API has
 * @param deletedPods those of a namespace or a workload
 * @param events the open findings of the nodes that did not answer
 * @param mayReadNodes false for a user whose rights end at their namespace
 * @param unread each link that the API would not give, and that the answer depends on
 */
record Chain(
    Target target,
    @Nullable Pod pod,
    @Nullable Owner owner,
    List<Pod> deletedPods,
    List<PersistentVolume> volumes,
    List<Attachment> attachments,
    Replies<Report> replies,
    List<Open> events,
    boolean mayReadNodes,
    List<String> unread,
    Instant time) {

  /** The replies that have something to say. */
  List<Reply<Report>> relevant() {
    return replies.answered().stream()
        .filter(it -> !it.document().sandboxes().isEmpty() || !it.document().findings().isEmpty())
        .toList();
  }

  /** By the name of their volume. */
  Map<String, String> claims() {
    return volumes.stream()
        .filter(it -> !it.claim().isEmpty())
        .collect(
            Collectors.toMap(PersistentVolume::name, PersistentVolume::claim, (one, same) -> one));
  }

  boolean isStuck() {
    return (pod != null && (pod.isOverdueAt(time) || !attachments.isEmpty()))
        || (owner != null && owner.deleted() != null)
        || deletedPods.stream().anyMatch(it -> it.isOverdueAt(time))
        || !events.isEmpty()
        || replies.answered().stream()
            .map(Reply::document)
            .anyMatch(report -> report.anythingDue() || !report.findings().isEmpty());
  }

  /** The nodes that neither answered nor have an event that says what is wrong. */
  List<Unanswered> silent() {
    return replies.unanswered().stream()
        .filter(it -> events.stream().noneMatch(event -> event.node().equals(it.node())))
        .toList();
  }

  boolean isKnown() {
    return unread.isEmpty() && silent().isEmpty();
  }
}
