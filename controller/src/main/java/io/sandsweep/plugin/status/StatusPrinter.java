package io.sandsweep.plugin.status;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.sandsweep.model.NodeMarks;
import io.sandsweep.plugin.cluster.ClusterStatus;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;

/** The text of {@code status}. */
record StatusPrinter(ClusterStatus status, StatusFilter filter, boolean wide) {
  /** More nodes than this that are alike, with nothing to act on, share one row. */
  private static final int MOST_ALIKE = 10;

  private static final String UNKNOWN = "unknown";

  void findings() {
    if (!status.findings().isEmpty()) {
      var table = new Table(columns("NODE", "POD", "REASON", "FOR", "HELD BY", "CAUSE"));
      HolderGroup.of(status.findings()).forEach(group -> add(table, group));
      table.print();
      Output.line("");
    }
    if (!status.blind().isEmpty()) {
      var table = new Table("NODE", "HAS NO STATUS, BECAUSE");
      status.blind().forEach(blind -> table.row(blind.node(), blind.reason()));
      table.print();
      Output.line("");
    }
  }

  /** The last is only for {@code -o wide}. */
  private String[] columns(String... all) {
    return wide ? all : Arrays.copyOf(all, all.length - 1);
  }

  private void add(Table table, HolderGroup group) {
    for (Open open : group.findings()) {
      table.row(
          columns(
              open.node(),
              requireNonNullElse(open.sandbox(), open.count() > 1 ? open.count() + " more" : ""),
              open.reason() + (open.confirmed() ? "" : " (unconfirmed)"),
              Durations.between(open.since(), Instant.now()),
              open.process(),
              open.cause()));
      table.note(open.summary());
    }
    if (group.isShared()) {
      table.note(
          "These %d share one holder: %s.".formatted(group.findings().size(), group.holder()));
    }
    group.findings().stream()
        .map(Open::advice)
        .filter(advice -> !advice.isEmpty())
        .distinct()
        .forEach(table::note);
    String command = group.findings().get(0).command();
    if (command != null) {
      table.note("$ " + command);
    }
  }

  void nodes(List<NodeState> nodes, List<String> unselected) {
    if (nodes.isEmpty()) {
      return;
    }
    var table = new Table("NODE", "MODE", "QUARANTINE");
    var alike =
        nodes.stream().collect(groupingBy(StatusPrinter::likeness, LinkedHashMap::new, toList()));
    for (List<NodeState> group : alike.values()) {
      if (group.size() > MOST_ALIKE && !wide) {
        add(table, "(" + group.size() + " nodes)", group.get(0));
      } else {
        group.forEach(node -> add(table, node.node(), node));
      }
    }
    table.print();
    if (!unselected.isEmpty()) {
      Output.line(
          "sandsweep's DaemonSet does not select "
              + (wide ? String.join(", ", unselected) : Text.count(unselected.size(), "other node"))
              + ".");
    }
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
              .formatted(NodeMarks.MODE_LABEL, node.invalidModeLabel()));
    }
  }

  private static String entries(int count) {
    return count == 0 ? "empty" : count + (count == 1 ? " entry" : " entries");
  }

  void conclusion(boolean sawOneNamespace) {
    if (sawOneNamespace) {
      Output.line(
          "You may not read the whole cluster, so this comes from the pods and events of one namespace.");
    }
    String nodes = Text.count(status.nodes(), "node") + filter.phrase();
    String found =
        "%s on %s of %s."
            .formatted(
                Text.count(status.findings().stream().mapToLong(Open::count).sum(), "finding"),
                status.findings().stream().map(Open::node).distinct().count(),
                nodes);
    if (status.blind().isEmpty()) {
      Output.line(
          status.findings().isEmpty()
              ? "Nothing is stuck" + (sawOneNamespace ? filter.phrase() : " on " + nodes) + "."
              : found);
      return;
    }
    String blind =
        "There is no status for %s of %s."
            .formatted(status.blind().size(), Text.count(status.nodes(), "node"));
    Output.line(
        status.findings().isEmpty()
            ? blind + " Nothing is reported stuck" + filter.phrase() + "."
            : found + " " + blind);
  }
}
