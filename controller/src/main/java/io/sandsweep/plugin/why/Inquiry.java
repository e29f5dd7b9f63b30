package io.sandsweep.plugin.why;

import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.agents.ObjectReader.UnreadableException;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.Attachment;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.PersistentVolume;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads.Pod;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.NodeReports;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gathers one {@link Chain}. It asks every node only where the API cannot say which to ask. */
final class Inquiry {
  /** A pod's author chooses how many claims it has, and each takes two requests. */
  private static final int MOST_VOLUMES = 50;

  private final Cluster cluster;
  private final Target target;
  private final Workloads workloads;
  private final NodeReports reports;
  private final List<PersistentVolume> volumes = new ArrayList<>();
  private final List<String> unread = new ArrayList<>();

  Inquiry(Cluster cluster, Target target) {
    this.cluster = cluster;
    this.target = target;
    workloads = new Workloads(cluster.reader());
    reports = new NodeReports(cluster);
  }

  Chain follow() throws IOException {
    return switch (target.kind()) {
      case POD -> pod();
      case CLAIM, VOLUME -> volume();
      case NODE -> node();
    };
  }

  private Chain node() throws IOException {
    cluster.requireNode(target.name());
    var all = new ReportFilter(List.of(), List.of());
    return chain(null, List.of(), reports.from(List.of(target.name()), all));
  }

  private Chain volume() throws IOException {
    volumes.add(target.volume(workloads));
    List<Attachment> attachments = workloads.attachments(volumes);
    return chain(
        null,
        attachments,
        attachments.isEmpty()
            ? reports.fromAll(aboutVolumes())
            : reports.from(nodes(attachments), aboutVolumes()));
  }

  private Chain pod() throws IOException {
    var byName = new ReportFilter(List.of(target.qualified()), List.of());
    Optional<Pod> listed = workloads.pod(target.namespace(), target.name());
    if (listed.isEmpty()) {
      Chain chain = chain(null, List.of(), reports.fromAll(byName));
      if (chain.isKnown() && chain.relevant().isEmpty()) {
        throw new Exit.Failure(
            Exit.USAGE, "there is no " + target + ", and no node has anything left of one");
      }
      return chain;
    }
    Pod pod = listed.get();
    Replies<Report> replies =
        pod.node().isEmpty() ? Replies.none() : reports.from(List.of(pod.node()), byName);
    List<Attachment> elsewhere = pod.waitsToStart() ? attachedElsewhere(pod) : List.of();
    return chain(pod, elsewhere, replies.plus(reports.from(nodes(elsewhere), aboutVolumes())));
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

  private Chain chain(@Nullable Pod pod, List<Attachment> attachments, Replies<Report> replies)
      throws IOException {
    nameClaimsIn(replies);
    return new Chain(target, pod, volumes, attachments, replies, unread, Instant.now());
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
