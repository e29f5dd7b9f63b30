package io.sandsweep.plugin.why;

import io.sandsweep.model.Report;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.Attachment;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.PersistentVolume;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.Pod;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that was learnt about a target, from the API and from the nodes.
 *
 * @param pod the target, if it is a pod that the API lists
 * @param attachments for a pod, only those that keep it from starting
 * @param unread each link that the API would not give, and that the answer depends on
 */
record Chain(
    Target target,
    @Nullable Pod pod,
    List<PersistentVolume> volumes,
    List<Attachment> attachments,
    Replies<Report> replies,
    List<String> unread,
    Instant time) {

  /** The replies that have something to say. */
  List<Reply<Report>> relevant() {
    return replies.answered().stream()
        .filter(it -> !it.document().sandboxes().isEmpty() || !it.document().findings().isEmpty())
        .toList();
  }

  Optional<PersistentVolume> volume(String name) {
    return volumes.stream().filter(it -> it.name().equals(name)).findFirst();
  }

  boolean podIsOverdue() {
    return pod != null && pod.deadline() != null && pod.deadline().isBefore(time);
  }

  boolean podWaitsForAVolume() {
    return pod != null && !attachments.isEmpty();
  }

  boolean isStuck() {
    return podIsOverdue()
        || podWaitsForAVolume()
        || replies.answered().stream()
            .map(Reply::document)
            .anyMatch(report -> report.anythingDue() || !report.findings().isEmpty());
  }

  boolean isKnown() {
    return unread.isEmpty() && replies.unanswered().isEmpty();
  }
}
