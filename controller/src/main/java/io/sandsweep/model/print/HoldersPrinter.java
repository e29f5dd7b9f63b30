package io.sandsweep.model.print;

import io.sandsweep.model.records.HoldersReport;
import io.sandsweep.model.records.HoldersReport.Ranked;
import io.sandsweep.model.records.HostVolume;
import io.sandsweep.model.records.Query;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The holders of one node or of many, ranked together.
 *
 * @param all worst first
 */
public record HoldersPrinter(List<HoldersReport> nodes, List<Ranked> all, Query query) {

  public static HoldersPrinter of(List<HoldersReport> nodes, Query query) {
    return new HoldersPrinter(
        nodes, Ranked.merge(nodes.stream().flatMap(node -> node.holders().stream())), query);
  }

  public List<Ranked> listed() {
    return all.stream().limit(query.limit()).toList();
  }

  /** At least so many workloads are not listed. */
  public int unlisted() {
    return nodes.stream()
        .mapToInt(HoldersReport::unlisted)
        .reduce(all.size() - listed().size(), Math::max);
  }

  public int unrecorded() {
    return nodes.stream().mapToInt(HoldersReport::unrecorded).sum();
  }

  public void print() {
    if (nodes.isEmpty()) {
      return;
    }
    if (all.isEmpty() && unrecorded() == 0) {
      Output.line(
          "No holder is on record for the last %s, on %s."
              .formatted(Durations.format(query.since()), Text.count(nodes.size(), "node")));
    } else if (!all.isEmpty()) {
      var table = new Table("KIND", "WORKLOAD", "TEARDOWNS", "STILL HELD", "NODES", "LONGEST");
      listed().forEach(ranked -> row(table, ranked));
      table.print();
    }
    for (HoldersReport node : nodes) {
      if (node.unrecorded() > 0) {
        Output.line(
            "The record of %s is full, and lacks %s. To see who holds them, run sandsweep scan there."
                .formatted(node.node(), Text.count(node.unrecorded(), "held teardown")));
      }
    }
    if (unlisted() > 0) {
      Output.line("and " + Text.count(unlisted(), "more workload") + "; raise --limit to see them");
    }
    Coverage.print(nodes.stream().flatMap(it -> Stream.ofNullable(it.recordedSince())), query);
  }

  private static void row(Table table, Ranked ranked) {
    table.row(
        ranked.workload().kind(),
        ranked.workload().fullName(),
        Long.toString(ranked.teardowns()),
        Long.toString(ranked.open()),
        Long.toString(ranked.nodes()),
        Durations.format(Duration.ofSeconds(ranked.longestSeconds())));
    ranked.latest().stream()
        .findFirst()
        .ifPresent(
            it ->
                table.note("Latest: %s on %s, by %s".formatted(it.name(), it.node(), it.holder())));
    for (HoldersReport.Fix fix : ranked.fixes()) {
      HostVolume volume = fix.volume();
      if (volume != null) {
        table.note(
            "Through: hostPath volume \"%s\" (%s), mounted at %s"
                .formatted(volume.name(), volume.hostPath(), volume.mountPath()));
      }
      table.note("Fix: " + fix.change());
    }
  }

  /** Says what is out of date, and gives the exit code. */
  public int finish() {
    nodes.stream()
        .filter(node -> !node.known())
        .forEach(node -> Output.warn(node.node() + " cannot know: " + node.unknown()));
    if (!nodes.stream().allMatch(HoldersReport::known)) {
      return Exit.CANNOT_KNOW;
    }
    return unrecorded() > 0 || all.stream().anyMatch(it -> it.open() > 0)
        ? Exit.SOMETHING_LEFT
        : Exit.DONE;
  }
}
