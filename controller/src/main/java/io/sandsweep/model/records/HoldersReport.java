package io.sandsweep.model.records;

import static java.util.Objects.requireNonNull;

import io.sandsweep.model.Unanswered;
import io.sandsweep.model.Workload;
import io.sandsweep.util.console.Output;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The answer to {@code holders}, of one node or of a cluster.
 *
 * @param node null for a cluster, which has {@code nodes} and {@code unanswered} instead
 * @param unknown why the holds that are still open may be out of date
 * @param holders the first few, worst first
 * @param unlisted how many more workloads there are, at least
 * @param open the holds that last, of all workloads, listed or not
 * @param unrecorded held teardowns for which the record has no room, and which no entry counts
 */
public record HoldersReport(
    int version,
    @Nullable String node,
    boolean known,
    @Nullable String unknown,
    @Nullable Instant recordedSince,
    List<Ranked> holders,
    int unlisted,
    long open,
    int unrecorded,
    @Nullable List<Node> nodes,
    @Nullable List<Unanswered> unanswered) {

  public HoldersReport {
    holders = List.copyOf(holders);
  }

  /** One node's share of a report. */
  public record Node(
      String node,
      boolean known,
      @Nullable String unknown,
      @Nullable Instant recordedSince,
      int unrecorded) {}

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

  /**
   * {@code answers} are by the name that the cluster has for each node, whatever it calls itself.
   */
  public static HoldersReport ofCluster(
      Map<String, HoldersReport> answers, List<Unanswered> unanswered, Query query) {
    List<Node> nodes =
        answers.entrySet().stream().map(it -> it.getValue().asNode(it.getKey())).toList();
    List<Ranked> all =
        Ranked.merge(
            answers.entrySet().stream()
                .flatMap(
                    it -> it.getValue().holders.stream().map(ranked -> ranked.on(it.getKey()))));
    return new HoldersReport(
        Output.VERSION,
        null,
        unanswered.isEmpty() && nodes.stream().allMatch(Node::known),
        null,
        null,
        all.stream().limit(query.limit()).toList(),
        answers.values().stream()
            .mapToInt(HoldersReport::unlisted)
            .reduce(Math.max(0, all.size() - query.limit()), Math::max),
        answers.values().stream().mapToLong(HoldersReport::open).sum(),
        nodes.stream().mapToInt(Node::unrecorded).sum(),
        nodes,
        unanswered);
  }

  /** Every node that has answered. */
  public List<Node> byNode() {
    return nodes != null ? nodes : List.of(asNode(requireNonNull(node)));
  }

  private Node asNode(String name) {
    return new Node(name, known, unknown, recordedSince, unrecorded);
  }
}
