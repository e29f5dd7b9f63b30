package io.sandsweep.plugin.status;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus.Open;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;

/** The text of {@code status}. */
final class StatusPrinter {
  /** More nodes than this that are alike, with nothing to act on, share one row. */
  private static final int MOST_ALIKE = 10;

  private static final String UNKNOWN = "unknown";

  private StatusPrinter() {}

  static void findings(ClusterStatus status) {
    if (!status.findings().isEmpty()) {
      var table = new Table("NODE", "POD", "REASON", "FOR", "HELD BY");
      HolderGroup.of(status.findings()).forEach(group -> add(table, group));
      table.print();
      Output.line("");
    }
    if (!status.blind().isEmpty()) {
      var table = new Table("NODE", "CANNOT KNOW, BECAUSE");
      status.blind().forEach(blind -> table.row(blind.node(), blind.reason()));
      table.print();
      Output.line("");
    }
  }

  private static void add(Table table, HolderGroup group) {
    for (Open open : group.findings()) {
      table.row(
          open.node(),
          requireNonNullElse(open.sandbox(), open.count() > 1 ? open.count() + " more" : ""),
          open.reason() + (open.confirmed() ? "" : " (unconfirmed)"),
          Durations.between(open.since(), Instant.now()),
          open.holder());
    }
    if (group.isShared()) {
      table.note(
          "These %d share one holder: %s.".formatted(group.findings().size(), group.holder()));
    }
    // With no holder to point at, the cause is in the message.
    group.findings().stream()
        .map(open -> open.holder().isEmpty() ? open.message() : open.advice())
        .distinct()
        .forEach(table::note);
    String command = group.findings().get(0).command();
    if (command != null) {
      table.note("$ " + command);
    }
  }

  static void nodes(List<NodeState> nodes) {
    if (nodes.isEmpty()) {
      return;
    }
    var table = new Table("NODE", "MODE", "QUARANTINE");
    var alike =
        nodes.stream().collect(groupingBy(StatusPrinter::likeness, LinkedHashMap::new, toList()));
    for (List<NodeState> group : alike.values()) {
      if (group.size() > MOST_ALIKE) {
        add(table, "(" + group.size() + " nodes)", group.get(0));
      } else {
        group.forEach(node -> add(table, node.node(), node));
      }
    }
    table.print();
    Output.line("");
  }

  private static NodeState likeness(NodeState node) {
    boolean needsAttention =
        node.invalidModeLabel() != null || requireNonNullElse(node.quarantineEntries(), 0) > 0;
    return needsAttention ? node : new NodeState("", node.mode(), null, node.quarantineEntries());
  }

  private static void add(Table table, String name, NodeState node) {
    Integer entries = node.quarantineEntries();
    table.row(
        name,
        requireNonNullElse(node.mode(), UNKNOWN),
        entries == null ? UNKNOWN : entries(entries));
    if (node.invalidModeLabel() != null) {
      table.note(
          "Its label %s is \"%s\", which is neither clean nor observe."
              .formatted(NodeFacts.MODE_LABEL, node.invalidModeLabel()));
    }
  }

  private static String entries(int count) {
    return count == 0 ? "empty" : count + (count == 1 ? " entry" : " entries");
  }

  static void conclusion(ClusterStatus status, StatusFilter filter) {
    String nodes = Text.count(status.nodes(), "node") + filter.phrase();
    String found =
        "%s on %s of %s."
            .formatted(
                Text.count(status.findings().stream().mapToLong(Open::count).sum(), "finding"),
                status.findings().stream().map(Open::node).distinct().count(),
                nodes);
    if (status.blind().isEmpty()) {
      Output.line(status.findings().isEmpty() ? "Nothing is stuck on " + nodes + "." : found);
      return;
    }
    String blind =
        "%s of %s cannot know."
            .formatted(status.blind().size(), Text.count(status.nodes(), "node"));
    Output.line(
        status.findings().isEmpty()
            ? blind + " Nothing is reported stuck" + filter.phrase() + "."
            : found + " " + blind);
  }
}
