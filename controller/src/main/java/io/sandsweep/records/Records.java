package io.sandsweep.records;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.model.records.Hold;
import io.sandsweep.store.RecordFile;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that a node stores for {@code plan} and {@code holders}. It is one file. Immutable. */
public record Records(PlanRecord plan, StuckRecord stuck, HoldRecord holds) {
  public static final Records EMPTY =
      new Records(PlanRecord.EMPTY, StuckRecord.EMPTY, HoldRecord.EMPTY);

  private static final RecordFile<Line> FILE = new RecordFile<>("records", 1, Line.class);

  // An earlier release kept two files. They are read until the one file has been written.
  private static final RecordFile<Line> PLANNED = new RecordFile<>("planned", 1, Line.class);
  private static final RecordFile<Line> HOLDERS = new RecordFile<>("holders", 1, Line.class);

  /** The first line has the times, where {@code from} is the plan's. Each other has one entry. */
  record Line(
      @Nullable Instant from,
      @Nullable Instant seen,
      @Nullable Instant stuckFrom,
      @Nullable Instant holdsFrom,
      @Nullable PlannedStep planned,
      StuckRecord.@Nullable Entry stuck,
      @Nullable Hold hold) {}

  public static Records read(Directory state) throws IOException {
    var lines = new Lines();
    FILE.read(state, lines::add);
    if (lines.isEmpty) {
      var holders = new Lines();
      PLANNED.read(state, lines::add);
      HOLDERS.read(state, holders::add);
      return lines.toRecords(new HoldRecord(holders.head.from, List.copyOf(holders.holds)));
    }
    return lines.toRecords(new HoldRecord(lines.head.holdsFrom, List.copyOf(lines.holds)));
  }

  void write(Directory state) throws IOException {
    var lines = new ArrayList<Line>();
    lines.add(new Line(plan.from(), plan.seen(), stuck.from(), holds.from(), null, null, null));
    plan.steps().forEach(it -> lines.add(new Line(null, null, null, null, it, null, null)));
    stuck.entries().forEach(it -> lines.add(new Line(null, null, null, null, null, it, null)));
    holds.holds().forEach(it -> lines.add(new Line(null, null, null, null, null, null, it)));
    FILE.replace(state, lines);
  }

  /** Whether a restart would lose something, if {@code saved} is what is on disk. */
  boolean differsFrom(Records saved) {
    return plan.differsFrom(saved.plan)
        || stuck.differsFrom(saved.stuck)
        || holds.differsFrom(saved.holds);
  }

  /** Collects the lines of a file, up to each record's limit. */
  private static final class Lines {
    final List<PlannedStep> steps = new ArrayList<>();
    final List<StuckRecord.Entry> stuck = new ArrayList<>();
    final List<Hold> holds = new ArrayList<>();
    Line head = new Line(null, null, null, null, null, null, null);
    boolean isEmpty = true;

    void add(Line line) {
      isEmpty = false;
      if (line.planned != null) {
        addUpTo(PlanRecord.MAX_STEPS, steps, line.planned);
      } else if (line.stuck != null) {
        addUpTo(StuckRecord.MAX_ENTRIES, stuck, line.stuck);
      } else if (line.hold != null) {
        addUpTo(HoldRecord.MAX_HOLDS, holds, line.hold);
      } else {
        head = line;
      }
    }

    Records toRecords(HoldRecord holdRecord) {
      return new Records(
          new PlanRecord(
              head.from, requireNonNullElse(head.seen, Instant.EPOCH), List.copyOf(steps)),
          new StuckRecord(head.stuckFrom, List.copyOf(stuck)),
          holdRecord);
    }

    private static <T> void addUpTo(int most, List<T> list, T entry) {
      if (list.size() < most) {
        list.add(entry);
      }
    }
  }
}
