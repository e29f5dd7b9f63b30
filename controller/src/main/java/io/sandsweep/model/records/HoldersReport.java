package io.sandsweep.model.records;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.sandsweep.model.Workload;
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
  public record Fix(@Nullable HostVolume volume, String change) {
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

  /** Under the name by which its reader knows the node, whatever it calls itself. */
  public HoldersReport on(String name) {
    List<Ranked> renamed = holders.stream().map(ranked -> ranked.on(name)).toList();
    return new HoldersReport(
        version, name, known, unknown, recordedSince, renamed, unlisted, unrecorded);
  }
}
