package io.sandsweep.records;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.records.Hold;
import io.sandsweep.model.records.HoldersReport;
import io.sandsweep.model.records.HoldersReport.Example;
import io.sandsweep.model.records.HoldersReport.Fix;
import io.sandsweep.model.records.HoldersReport.Ranked;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.PlanReport.Item;
import io.sandsweep.model.records.PlanReport.Total;
import io.sandsweep.model.records.PlanReport.When;
import io.sandsweep.model.records.Query;
import io.sandsweep.util.console.Output;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** Answers {@code plan} and {@code holders} from a node's records. */
public final class RecordReports {
  private RecordReports() {}

  public static PlanReport plan(
      PlanRecord record,
      StuckRecord stuck,
      NodeState node,
      int unrecorded,
      Query query,
      Instant now) {
    // While nothing is known, no step comes due.
    Instant asOf = node.unknown() == null ? now : record.seen();
    List<PlannedStep> steps =
        record.steps().stream()
            .filter(step -> query.covers(step.name(), step.ended(), now))
            .toList();
    List<StuckRecord.Entry> pods =
        stuck.entries().stream().filter(pod -> query.covers(pod.name(), pod.ended(), now)).toList();
    List<Item> items =
        steps.stream()
            .map(step -> item(node.name(), step, asOf))
            .sorted(Item.RISKIEST_FIRST)
            .toList();
    return new PlanReport(
        Output.VERSION,
        node.name(),
        node.unknown() == null,
        node.unknown(),
        node.mode() == null ? null : node.mode().label(),
        record.from(),
        Verdicts.of(node.name(), stuck.from(), steps, pods),
        Total.merge(
            items.stream()
                .map(
                    it ->
                        new Total(
                            it.step(),
                            it.when(),
                            1,
                            requireNonNullElse(it.bytes(), 0L),
                            it.bytes() == null ? 1 : 0))),
        items.stream().limit(query.limit()).toList(),
        unrecorded,
        null,
        null);
  }

  private static Item item(String node, PlannedStep step, Instant now) {
    When open = step.isDueAt(now) ? When.NOW : When.LATER;
    return new Item(
        node,
        step.id(),
        step.name(),
        step.step(),
        step.path(),
        step.ended() == null ? open : When.PAST,
        step.due(),
        step.ended(),
        step.bytes(),
        step.reason(),
        step.heldBy(),
        step.waitsFor());
  }

  /** {@code unrecorded} has the names of the held teardowns that the record lacks. */
  public static HoldersReport holders(
      HoldRecord record, List<String> unrecorded, NodeState node, Query query, Instant now) {
    List<Ranked> all =
        Ranked.merge(
            record.holds().stream()
                .filter(hold -> query.covers(hold.name(), hold.ended(), now))
                .collect(Collectors.groupingBy(hold -> hold.cause().workload()))
                .values()
                .stream()
                .map(holds -> ranked(node.name(), holds, now)));
    return new HoldersReport(
        Output.VERSION,
        node.name(),
        node.unknown() == null,
        node.unknown(),
        record.from(),
        all.stream().limit(query.limit()).toList(),
        Math.max(0, all.size() - query.limit()),
        all.stream().mapToLong(Ranked::open).sum(),
        (int) unrecorded.stream().filter(name -> query.covers(name, null, now)).count(),
        null,
        null);
  }

  private static Ranked ranked(String node, List<Hold> holds, Instant now) {
    return new Ranked(
        holds.get(0).cause().workload(),
        holds.stream().map(Hold::id).distinct().count(),
        holds.stream().filter(it -> it.ended() == null).map(Hold::id).distinct().count(),
        1,
        holds.stream()
            .map(it -> Duration.between(it.since(), requireNonNullElse(it.ended(), now)))
            .mapToLong(Duration::toSeconds)
            .reduce(0, Math::max),
        holds.stream()
            .sorted(Comparator.comparing(Hold::since).reversed())
            .map(it -> new Fix(it.cause().volume(), it.cause().change()))
            .toList(),
        holds.stream()
            .map(it -> new Example(node, it.id(), it.name(), it.holder(), it.since(), it.ended()))
            .toList());
  }
}
