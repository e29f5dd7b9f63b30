package io.sandsweep.model.records;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sandsweep.model.Action;
import io.sandsweep.model.Unanswered;
import io.sandsweep.util.console.Output;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The answer to {@code plan}, of one node or of a cluster.
 *
 * @param node null for a cluster, which has {@code nodes} and {@code unanswered} instead
 * @param unknown why the steps that are still open may be out of date
 * @param mode null if no controller has said
 * @param recordedSince null if the node has never observed
 * @param steps the first few, in the order of {@link Item#RISKIEST_FIRST}
 * @param unrecorded open steps and stuck pods for which the record had no room, and which no total
 *     counts
 */
public record PlanReport(
    int version,
    @Nullable String node,
    boolean known,
    @Nullable String unknown,
    @Nullable String mode,
    @Nullable Instant recordedSince,
    PlanVerdict verdict,
    List<Total> totals,
    List<Item> steps,
    int unrecorded,
    @Nullable List<Node> nodes,
    @Nullable List<Unanswered> unanswered) {

  public PlanReport {
    requireNonNull(verdict);
    totals = List.copyOf(totals);
    steps = List.copyOf(steps);
  }

  /** One node's share of a report. */
  public record Node(
      String node,
      boolean known,
      @Nullable String unknown,
      @Nullable String mode,
      @Nullable Instant recordedSince,
      PlanVerdict verdict,
      List<Total> totals,
      int unrecorded) {}

  public enum When {
    /** It came due, and has since ceased to be planned. */
    PAST,
    NOW,
    /** It waits for the grace, the retention or something else. */
    LATER;

    @JsonValue
    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** {@code unmeasured} is how many of the {@code count} have added nothing to {@code bytes}. */
  public record Total(String step, When when, long count, long bytes, long unmeasured) {
    public Total {
      Stream.of(step, when).forEach(Objects::requireNonNull);
    }

    /** One for each step and time. */
    public static List<Total> merge(Stream<Total> totals) {
      var merged =
          new TreeMap<Total, Total>(Comparator.comparing(Total::step).thenComparing(Total::when));
      totals.forEach(total -> merged.merge(total, total, Total::plus));
      return List.copyOf(merged.values());
    }

    private Total plus(Total other) {
      return new Total(
          step, when, count + other.count, bytes + other.bytes, unmeasured + other.unmeasured);
    }
  }

  /** One step that {@code clean} would take, or would have taken. */
  public record Item(
      String node,
      String id,
      String name,
      String step,
      String path,
      When when,
      @Nullable Instant due,
      @Nullable Instant ended,
      @Nullable Long bytes,
      String reason,
      @Nullable String heldBy,
      @Nullable String waitsFor) {

    /** Steps that can hurt, then quarantines, then deletions; the largest first. */
    public static final Comparator<Item> RISKIEST_FIRST =
        Comparator.comparingInt(Item::rank)
            .thenComparing(it -> requireNonNullElse(it.bytes, 0L), Comparator.reverseOrder())
            .thenComparing(Item::node)
            .thenComparing(Item::name)
            .thenComparing(Item::path);

    public Item {
      Stream.of(node, id, name, step, path, when, reason).forEach(Objects::requireNonNull);
    }

    private int rank() {
      if (step.equals(Action.QUARANTINE.label())) {
        return 1;
      }
      if (step.equals(Action.REMOVE_DIRECTORY.label())) {
        return 2;
      }
      return ESCALATIONS.contains(step) ? 0 : 3;
    }

    private static final List<String> ESCALATIONS =
        Stream.of(Action.values()).filter(Action::needsAllowing).map(Action::label).toList();

    private Item on(String trusted) {
      return new Item(
          trusted, id, name, step, path, when, due, ended, bytes, reason, heldBy, waitsFor);
    }
  }

  /**
   * {@code answers} are by the name that the cluster has for each node, whatever it calls itself.
   */
  public static PlanReport ofCluster(
      Map<String, PlanReport> answers, List<Unanswered> unanswered, Query query) {
    List<Node> nodes =
        answers.entrySet().stream().map(it -> it.getValue().asNode(it.getKey())).toList();
    return new PlanReport(
        Output.VERSION,
        null,
        unanswered.isEmpty() && nodes.stream().allMatch(Node::known),
        null,
        null,
        null,
        PlanVerdict.sum(nodes.stream().map(Node::verdict).toList()),
        Total.merge(nodes.stream().flatMap(it -> it.totals.stream())),
        answers.entrySet().stream()
            .flatMap(it -> it.getValue().steps.stream().map(step -> step.on(it.getKey())))
            .sorted(Item.RISKIEST_FIRST)
            .limit(query.limit())
            .toList(),
        nodes.stream().mapToInt(Node::unrecorded).sum(),
        nodes,
        unanswered);
  }

  /** Every node that has answered. */
  public List<Node> byNode() {
    return nodes != null ? nodes : List.of(asNode(requireNonNull(node)));
  }

  private Node asNode(String name) {
    return new Node(
        name, known, unknown, mode, recordedSince, verdict.on(name), totals, unrecorded);
  }

  public static long count(Collection<Total> totals, When when) {
    return totals.stream().filter(it -> it.when == when).mapToLong(Total::count).sum();
  }
}
