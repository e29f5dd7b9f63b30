package io.sandsweep.records;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Action;
import io.sandsweep.model.records.PlanVerdict;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds a node's records up to the verdict of {@code plan}. Pure. */
final class Verdicts {
  private static final String PROTECT = Action.PROTECT.label();

  private Verdicts() {}

  /** {@code steps} and {@code stuck} are those that the query covers. */
  static PlanVerdict of(
      String node, @Nullable Instant from, List<PlannedStep> steps, List<StuckRecord.Entry> stuck) {
    Map<String, List<PlannedStep>> byPod =
        steps.stream().collect(Collectors.groupingBy(PlannedStep::id));
    // A pod that the kubelet finished before any step came due has no step on record.
    long freed =
        stuck.stream()
            .filter(pod -> pod.remaining() == null)
            .filter(
                pod ->
                    byPod.getOrDefault(pod.id(), List.of()).stream()
                        .anyMatch(it -> !it.step().equals(PROTECT)))
            .count();
    return new PlanVerdict(
        from,
        freed,
        byPod.values().stream().mapToLong(Verdicts::protectedFiles).sum(),
        steps.stream().filter(it -> it.step().equals(PROTECT) && it.files() == null).count(),
        stuck.stream()
            .flatMap(
                pod ->
                    Stream.ofNullable(pod.remaining())
                        .map(
                            cause ->
                                new PlanVerdict.StillStuck(
                                    cause, 1, pod.ended() == null ? 1 : 0, pod.name(), node)))
            .toList());
  }

  /** Files are first protected and then moved, and must count once. */
  private static long protectedFiles(List<PlannedStep> ofOnePod) {
    return Math.max(files(ofOnePod, PROTECT), files(ofOnePod, Action.QUARANTINE.label()));
  }

  private static long files(List<PlannedStep> steps, String kind) {
    return steps.stream()
        .filter(it -> it.step().equals(kind))
        .mapToLong(it -> requireNonNullElse(it.files(), 0L))
        .sum();
  }
}
