package io.sandsweep.plugin.why;

import io.sandsweep.model.Report;
import io.sandsweep.model.print.DiagnosisPrinter;
import io.sandsweep.plugin.cluster.Workloads.Attachment;
import io.sandsweep.plugin.cluster.Workloads.Owner;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Output;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * A {@link Chain} for people: what the API says of the target, each node's diagnosis, and the next
 * command.
 */
record ChainPrinter(Chain chain, Optional<NextStep> next, boolean wide) {
  void print() {
    target();
    chain.relevant().forEach(this::node);
    DiagnosisPrinter.some(
        chain.events(),
        "",
        event ->
            new DiagnosisPrinter(event.node())
                .finding(
                    event.reason(),
                    event.sandbox(),
                    List.of(
                        event.summary(),
                        event.advice(),
                        event.confirmed()
                            ? ""
                            : "This event has not been refreshed lately, so it may be out of date.")));
    if (chain.isKnown() && !chain.isStuck()) {
      Output.line("sandsweep sees nothing stuck.");
    }
    next.ifPresent(
        step -> {
          Output.line("");
          Output.line(step.purpose() + ":");
          Output.line("  $ " + step.command());
        });
  }

  private void target() {
    switch (chain.target().kind()) {
      case POD -> pod();
      case CLAIM, VOLUME -> {
        List<String> nodes = chain.attachments().stream().map(Attachment::node).toList();
        Output.line(
            "The %s is attached to %s."
                .formatted(
                    volume(chain.volumes().get(0).name()),
                    nodes.isEmpty() ? "no node" : String.join(", ", nodes)));
      }
      case NODE ->
          chain
              .replies()
              .answered()
              .forEach(
                  reply ->
                      Output.line(
                          "Node %s has %s."
                              .formatted(
                                  reply.node(),
                                  Text.count(reply.document().sandboxes().size(), "pod"))));
      default -> owner();
    }
  }

  private void pod() {
    Pod pod = chain.pod();
    if (pod == null) {
      Output.line("Pod " + chain.target().qualified() + " is not in the API.");
      return;
    }
    Output.line(state(pod));
    for (Attachment attachment : chain.attachments()) {
      Output.line(
          "  It needs the %s, which is still attached to %s (Multi-Attach)."
              .formatted(volume(attachment.volume()), attachment.node()));
    }
  }

  private void owner() {
    Owner owner = chain.owner();
    Instant deleted = owner == null ? null : owner.deleted();
    String state =
        owner == null
            ? "has left the API"
            : deleted == null
                ? "is not being deleted"
                : "was deleted " + Durations.between(deleted, chain.time()) + " ago";
    Output.line(
        "The %s %s, and has %s in Terminating."
            .formatted(chain.target(), state, Text.count(chain.deletedPods().size(), "pod")));
    if (owner != null && deleted != null) {
      if (!owner.finalizers().isEmpty()) {
        Output.line("  It has the finalizers " + String.join(", ", owner.finalizers()) + ".");
      }
      owner.obstacles().forEach(obstacle -> Output.line("  " + obstacle));
    }
    DiagnosisPrinter.some(chain.deletedPods(), "  ", pod -> Output.line("  " + state(pod)));
  }

  private String state(Pod pod) {
    Instant deadline = pod.deadline();
    String where = pod.node().isEmpty() ? ", and has no node yet" : " on " + pod.node();
    if (deadline == null) {
      return "Pod %s is %s%s.".formatted(pod.qualifiedName(), pod.phase(), where);
    }
    return "Pod %s is Terminating%s, %s.%s"
        .formatted(
            pod.qualifiedName(),
            where,
            pod.isOverdueAt(chain.time())
                ? Durations.between(deadline, chain.time()) + " past its grace period"
                : "and has "
                    + Durations.between(chain.time(), deadline)
                    + " of its grace period left",
            pod.finalizers().isEmpty()
                ? ""
                : " It has the finalizers " + String.join(", ", pod.finalizers()) + ".");
  }

  /** A pod that runs is worth a line only if it has the volume that was asked about, or is kept. */
  private void node(Reply<Report> reply) {
    Pod pod = chain.pod();
    boolean followsAVolume =
        chain.target().kind() == Target.Kind.CLAIM
            || chain.target().kind() == Target.Kind.VOLUME
            || (pod != null && !pod.node().equals(reply.node()));
    Report report = reply.document();
    new DiagnosisPrinter(reply.node())
        .print(
            report.findings(),
            report.sandboxes().stream()
                .filter(it -> followsAVolume || !it.isWanted() || it.kept())
                .toList(),
            chain.claims(),
            wide);
  }

  private String volume(String name) {
    String claim = chain.claims().get(name);
    return claim == null ? "volume " + name : "claim " + claim + " (" + name + ")";
  }
}
