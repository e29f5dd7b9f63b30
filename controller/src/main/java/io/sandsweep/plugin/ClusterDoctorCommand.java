package io.sandsweep.plugin;

import io.sandsweep.model.Unanswered;
import io.sandsweep.model.doctor.Check;
import io.sandsweep.model.doctor.DoctorReport;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Check on every node that sandsweep can work, and say how to fix what is wrong.",
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep doctor",
      "  kubectl sandsweep doctor --node node-1",
      "",
      "Exit codes: 0 no check failed; 1 one did; 3 a node did not answer."
    })
public final class ClusterDoctorCommand implements Callable<Integer> {
  private static final List<String> DOCTOR = List.of("doctor");
  private static final int MOST_NAMED = 5;

  private record Document(int version, List<DoctorReport> nodes, List<Unanswered> unanswered) {}

  private record OnNode(String node, Check check) {}

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Check only this node, and show every check.")
  @Nullable String node;

  @Mixin ClusterOptions options;
  @Mixin Output output;

  @Override
  public Integer call() throws IOException {
    Replies<DoctorReport> replies;
    try (Cluster cluster = options.connect()) {
      replies = cluster.askOneOrAll(node, DoctorReport.class, DOCTOR);
    }
    List<DoctorReport> nodes =
        replies.answered().stream()
            .map(
                it ->
                    new DoctorReport(
                        Output.VERSION,
                        it.node(),
                        it.document().checks(),
                        it.document().controller()))
            .toList();
    output.print(
        new Document(Output.VERSION, nodes, replies.unanswered()),
        () -> {
          if (node == null && !output.isWide()) {
            summarise(nodes, replies.nodes());
          } else {
            nodes.forEach(DoctorReport::print);
          }
        });
    return replies.finish(
        nodes.stream().allMatch(DoctorReport::passes) ? Exit.DONE : Exit.SOMETHING_LEFT);
  }

  /** One row for each check and result, since a fault in the chart's values shows on every node. */
  private static void summarise(List<DoctorReport> nodes, int asked) {
    Map<String, Map<Check.Result, List<OnNode>>> byCheck = new LinkedHashMap<>();
    for (DoctorReport diagnosis : nodes) {
      for (Check check : diagnosis.checks()) {
        byCheck
            .computeIfAbsent(check.name(), name -> new EnumMap<>(Check.Result.class))
            .computeIfAbsent(check.result(), result -> new ArrayList<>())
            .add(new OnNode(diagnosis.node(), check));
      }
    }
    if (!nodes.isEmpty()) {
      var table = new Table("CHECK", "RESULT", "NODES", "DETAIL, ON THE FIRST");
      byCheck.values().stream()
          .flatMap(results -> results.values().stream())
          .sorted(Comparator.comparing(alike -> alike.get(0).check.result()))
          .forEach(alike -> add(table, alike));
      table.print();
      Output.line("");
    }
    Output.line(
        "%d of %s passed, %d failed, and %d did not answer."
            .formatted(
                nodes.stream().filter(DoctorReport::passes).count(),
                Text.count(asked, "node"),
                nodes.stream().filter(it -> !it.passes()).count(),
                asked - nodes.size()));
  }

  private static void add(Table table, List<OnNode> alike) {
    Check first = alike.get(0).check;
    table.row(first.name(), first.result().label(), String.valueOf(alike.size()), first.detail());
    if (first.fix() != null) {
      String names =
          alike.stream().limit(MOST_NAMED).map(OnNode::node).collect(Collectors.joining(", "));
      table.note(
          "On " + names + (alike.size() > MOST_NAMED ? ", and more that -o json lists." : "."));
      table.note("Fix: " + first.fix());
    }
  }
}
