package io.sandsweep.plugin.why;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.Volume;
import io.sandsweep.plugin.api.UnreadableException;
import io.sandsweep.plugin.cluster.AgentEvent;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.plugin.cluster.Workloads.Attachment;
import io.sandsweep.plugin.cluster.Workloads.Owner;
import io.sandsweep.plugin.cluster.Workloads.PersistentVolume;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.NodeReports;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one {@link Chain}. It asks every node only where the API cannot say which to ask, and
 * reads the events of each node that does not answer.
 */
final class Inquiry {
  /** A pod's author chooses how many claims it has, and each takes two requests. */
  private static final int MOST_VOLUMES = 50;

  /** Each name lengthens the address of the exec. */
  private static final int MOST_PODS = 100;

  private final Cluster cluster;
  private final Target target;
  private final Workloads workloads;
  private final NodeReports reports;
  private final List<PersistentVolume> volumes = new ArrayList<>();
  private final List<String> unread = new ArrayList<>();
  private final Set<String> podNames = new TreeSet<>();

  private @Nullable Pod pod;
  private @Nullable Owner owner;
  private List<Pod> deletedPods = List.of();
  private List<Attachment> attachments = List.of();
  private Replies<Report> replies = Replies.none();

  /** Why no node could even be looked up. */
  private @Nullable UnreadableException refusal;

  Inquiry(Cluster cluster, Target target) {
    this.cluster = cluster;
    this.target = target;
    workloads = cluster.workloads();
    reports = new NodeReports(cluster);
  }

  Chain follow() throws IOException {
    switch (target.kind()) {
      case POD -> followPod();
      case CLAIM, VOLUME -> followVolume();
      case NODE -> {
        cluster.requireNode(target.name());
        ask(List.of(target.name()), new ReportFilter(List.of(), List.of()));
      }
      default -> followOwner();
    }
    nameClaimsIn(replies);
    List<Open> events = openEvents();
    if (refusal != null && replies.nodes() == 0 && events.isEmpty()) {
      unread.add(String.valueOf(refusal.getMessage()));
    }
    var chain =
        new Chain(
            target,
            pod,
            owner,
            deletedPods,
            volumes,
            attachments,
            replies,
            events,
            refusal == null,
            unread,
            Instant.now());
    if (target.kind() == Target.Kind.POD
        && pod == null
        && chain.isKnown()
        && !chain.isStuck()
        && chain.relevant().isEmpty()) {
      throw new Exit.Failure(
          Exit.USAGE, "there is no " + target + ", and nothing of one is left on any node");
    }
    return chain;
  }

  private void followVolume() throws IOException {
    volumes.add(target.volume(workloads));
    attachments = workloads.attachments(volumes);
    if (attachments.isEmpty()) {
      askAll(aboutVolumes());
    } else {
      ask(nodes(attachments), aboutVolumes());
    }
  }

  private void followPod() throws IOException {
    podNames.add(target.qualified());
    Pod listed = workloads.pod(target.namespace(), target.name()).orElse(null);
    pod = listed;
    if (listed == null) {
      askAll(aboutPods());
      return;
    }
    ask(nodesOf(List.of(listed)), aboutPods());
    if (listed.waitsToStart()) {
      attachments = attachedElsewhere(listed);
      ask(nodes(attachments), aboutVolumes());
    }
  }

  /** By default a workload leaves the API at once, and only its pods are left to find. */
  private void followOwner() throws IOException {
    owner = workloads.owner(target.collection(), target.name()).orElse(null);
    deletedPods =
        workloads.pods(target.namespace(), it -> it.deadline() != null && target.owns(it));
    if (owner == null && deletedPods.isEmpty()) {
      throw new Exit.Failure(
          Exit.USAGE, "there is no " + target + ", and no pod of one is Terminating");
    }
    if (deletedPods.size() > MOST_PODS) {
      unread.add("only the " + MOST_PODS + " pods that were deleted first were followed");
    }
    List<Pod> followed =
        deletedPods.stream()
            .sorted(Comparator.comparing(it -> requireNonNullElse(it.deadline(), Instant.MAX)))
            .limit(MOST_PODS)
            .toList();
    followed.forEach(it -> podNames.add(it.qualifiedName()));
    ask(nodesOf(followed), aboutPods());
  }

  private void ask(List<String> nodes, ReportFilter filter) {
    try {
      replies = replies.plus(reports.from(nodes, filter));
    } catch (UnreadableException refused) {
      refusal = refused;
      String reason =
          refused.isForbidden()
              ? "you may not look up nodes and their sandsweep pods"
              : String.valueOf(refused.getMessage());
      replies =
          replies.plus(
              new Replies<>(
                  List.of(), nodes.stream().map(node -> new Unanswered(node, reason)).toList()));
    }
  }

  private void askAll(ReportFilter filter) {
    try {
      replies = reports.fromAll(filter);
    } catch (UnreadableException refused) {
      refusal = refused;
    }
  }

  private List<Open> openEvents() {
    if (refusal == null && replies.unanswered().isEmpty()) {
      return List.of();
    }
    Set<String> answered = replies.answered().stream().map(Reply::node).collect(Collectors.toSet());
    Instant now = Instant.now();
    return AgentEvent.stillOpen(readEvents()).stream()
        .filter(event -> !answered.contains(event.node()) && isAboutTheTarget(event))
        .map(event -> event.asFinding(true, now, null))
        .toList();
  }

  /**
   * An event moves to the Node once its pod has left the API, or its namespace is being deleted.
   */
  private List<AgentEvent> readEvents() {
    var events = new ArrayList<AgentEvent>();
    try {
      if (target.kind() == Target.Kind.NODE || target.kind() == Target.Kind.VOLUME) {
        return cluster.reader().allEvents();
      }
      events.addAll(cluster.reader().eventsIn(target.namespace()));
      if (!target.namespace().equals(EventMarks.NODE_NAMESPACE)) {
        events.addAll(cluster.reader().eventsIn(EventMarks.NODE_NAMESPACE));
      }
    } catch (UnreadableException refused) {
      // Without an event, the node counts as one that did not answer.
    }
    return events;
  }

  private boolean isAboutTheTarget(AgentEvent event) {
    return target.kind() == Target.Kind.NODE
        ? event.node().equals(target.name())
        : podNames.contains(event.mark(EventMarks.SANDBOX))
            || volumes.stream()
                .anyMatch(
                    it -> !it.claim().isEmpty() && it.claim().equals(event.mark(EventMarks.CLAIM)));
  }

  private ReportFilter aboutPods() {
    return new ReportFilter(List.copyOf(podNames), List.of());
  }

  private static List<String> nodesOf(List<Pod> pods) {
    return pods.stream().map(Pod::node).filter(node -> !node.isEmpty()).distinct().toList();
  }

  /** What the kubelet's events call a Multi-Attach error. */
  private List<Attachment> attachedElsewhere(Pod pod) throws IOException {
    if (pod.claims().size() > MOST_VOLUMES) {
      unread.add("only the first " + MOST_VOLUMES + " of its claims were followed");
    }
    try {
      for (String claim : pod.claims().stream().limit(MOST_VOLUMES).toList()) {
        String name = workloads.volumeNameOf(pod.namespace(), claim).orElse("");
        if (!name.isEmpty()) {
          workloads.volume(name).ifPresent(volumes::add);
        }
      }
    } catch (UnreadableException refused) {
      unread.add(String.valueOf(refused.getMessage()));
    }
    return workloads.attachments(volumes.stream().filter(it -> !it.shared()).toList()).stream()
        .filter(attachment -> !attachment.node().equals(pod.node()))
        .toList();
  }

  private ReportFilter aboutVolumes() {
    return new ReportFilter(List.of(), volumes.stream().map(PersistentVolume::key).toList());
  }

  private static List<String> nodes(List<Attachment> attachments) {
    return attachments.stream().map(Attachment::node).distinct().toList();
  }

  /** A node knows a volume by its PersistentVolume's name, and an operator by its claim's. */
  private void nameClaimsIn(Replies<Report> replies) throws IOException {
    List<String> names =
        replies.answered().stream()
            .flatMap(reply -> reply.document().sandboxes().stream())
            .filter(sandbox -> !sandbox.isWanted())
            .flatMap(sandbox -> sandbox.volumes().stream())
            .map(Volume::name)
            .filter(Target::isName)
            .filter(name -> volumes.stream().noneMatch(known -> known.name().equals(name)))
            .distinct()
            .limit(MOST_VOLUMES)
            .toList();
    try {
      for (String name : names) {
        workloads.volume(name).ifPresent(volumes::add);
      }
    } catch (UnreadableException refused) {
      // The chain is whole without a claim's name.
    }
  }
}
