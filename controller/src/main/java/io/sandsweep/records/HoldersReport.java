package io.sandsweep.records;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.sandsweep.sandbox.desired.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One node's answer to {@code holders}.
 *
 * @param unknown why the holds that are still open may be out of date
 * @param holders the first few, worst first
 * @param unlisted how many more workloads there are
 * @param unrecorded held teardowns for which the record has no room, and which no entry counts
 */
public record HoldersReport(
    int version,
    String node,
    boolean known,
    @Nullable String unknown,
    @Nullable Instant recordedSince,
    List<Ranked> holders,
    int unlisted,
    @JsonSetter(nulls = Nulls.AS_EMPTY) int unrecorded) {
  private static final int VERSION = 1;

  public HoldersReport {
    requireNonNull(node);
    holders = List.copyOf(holders);
  }

  /** One teardown that a workload held. {@code ended} is null while it still does. */
  public record Example(
      String node, String id, String name, String holder, Instant since, @Nullable Instant ended) {
    public Example {
      Stream.of(node, id, name, holder, since).forEach(Objects::requireNonNull);
    }
  }

  /** A change to a workload. {@code volume} is the hostPath volume at fault, if there is one. */
  public record Fix(Hold.@Nullable HostVolume volume, String change) {
    public Fix {
      requireNonNull(change);
    }
  }

  /**
   * What one workload has held up.
   *
   * @param open how many of the {@code teardowns} it still holds
   * @param fixes the first few that differ
   * @param latest the newest few
   */
  public record Ranked(
      Workload workload,
      long teardowns,
      long open,
      long nodes,
      long longestSeconds,
      List<Fix> fixes,
      List<Example> latest) {
    private static final int FEW = 3;

    private static final Comparator<Ranked> WORST_FIRST =
        Comparator.comparingLong(Ranked::teardowns)
            .thenComparingLong(Ranked::open)
            .thenComparingLong(Ranked::longestSeconds)
            .reversed()
            .thenComparing(it -> it.workload.fullName());

    public Ranked {
      requireNonNull(workload);
      fixes = List.copyOf(fixes).stream().distinct().limit(FEW).toList();
      latest =
          latest.stream()
              .sorted(Comparator.comparing(Example::since).reversed())
              .limit(FEW)
              .toList();
    }

    /** From several nodes: one for each workload, worst first. */
    public static List<Ranked> merge(Stream<Ranked> all) {
      return all
          .collect(Collectors.toMap(Ranked::workload, it -> it, Ranked::plus))
          .values()
          .stream()
          .sorted(WORST_FIRST)
          .toList();
    }

    private Ranked plus(Ranked other) {
      return new Ranked(
          workload,
          teardowns + other.teardowns,
          open + other.open,
          nodes + other.nodes,
          Math.max(longestSeconds, other.longestSeconds),
          Stream.concat(fixes.stream(), other.fixes.stream()).toList(),
          Stream.concat(latest.stream(), other.latest.stream()).toList());
    }

    private Ranked on(String node) {
      return new Ranked(
          workload,
          teardowns,
          open,
          1,
          longestSeconds,
          fixes,
          latest.stream()
              .map(it -> new Example(node, it.id, it.name, it.holder, it.since, it.ended))
              .toList());
    }
  }

  /** {@code unrecorded} has the names of the held teardowns that the record lacks. */
  public static HoldersReport of(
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
        VERSION,
        node.name(),
        node.unknown() == null,
        node.unknown(),
        record.from(),
        all.stream().limit(query.limit()).toList(),
        Math.max(0, all.size() - query.limit()),
        (int) unrecorded.stream().filter(name -> query.covers(name, null, now)).count());
  }

  /** Under the name by which its reader knows the node, whatever it calls itself. */
  public HoldersReport on(String name) {
    List<Ranked> renamed = holders.stream().map(ranked -> ranked.on(name)).toList();
    return new HoldersReport(
        version, name, known, unknown, recordedSince, renamed, unlisted, unrecorded);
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
