package io.sandsweep.model.records;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What mode {@code clean} would have changed, on one node or on many.
 *
 * @param recordedSince when the shortest record of stuck pods began; null if no node has observed
 * @param freedPods the stuck pods whose teardown it would have unblocked
 * @param protectedFiles the files that it would have kept from deletion or moved to the quarantine
 * @param protectedVolumes further volumes that it would have protected, whose files are not counted
 * @param stillStuck the stuck pods that it would not have freed, by cause, with the commonest first
 */
public record PlanVerdict(
    @Nullable Instant recordedSince,
    long freedPods,
    long protectedFiles,
    long protectedVolumes,
    List<StillStuck> stillStuck) {

  /** One for each cause. */
  public PlanVerdict {
    stillStuck =
        stillStuck.stream()
            .collect(Collectors.toMap(StillStuck::cause, it -> it, StillStuck::plus))
            .values()
            .stream()
            .sorted(
                Comparator.comparingLong(StillStuck::pods)
                    .reversed()
                    .thenComparing(StillStuck::cause))
            .toList();
  }

  /**
   * The pods that one cause would have kept stuck.
   *
   * @param open how many of the {@code pods} are stuck now
   * @param example the name of one of them, on {@code node}; if possible one that is stuck now
   */
  public record StillStuck(String cause, long pods, long open, String example, String node) {
    public StillStuck {
      Stream.of(cause, example, node).forEach(Objects::requireNonNull);
    }

    private StillStuck plus(StillStuck other) {
      StillStuck shown = open > 0 || other.open == 0 ? this : other;
      return new StillStuck(cause, pods + other.pods, open + other.open, shown.example, shown.node);
    }
  }

  public long stillStuckPods() {
    return stillStuck.stream().mapToLong(StillStuck::pods).sum();
  }

  static PlanVerdict sum(List<PlanVerdict> all) {
    return new PlanVerdict(
        all.stream()
            .flatMap(it -> Stream.ofNullable(it.recordedSince))
            .max(Comparator.naturalOrder())
            .orElse(null),
        all.stream().mapToLong(PlanVerdict::freedPods).sum(),
        all.stream().mapToLong(PlanVerdict::protectedFiles).sum(),
        all.stream().mapToLong(PlanVerdict::protectedVolumes).sum(),
        all.stream().flatMap(it -> it.stillStuck.stream()).toList());
  }

  PlanVerdict on(String node) {
    return new PlanVerdict(
        recordedSince,
        freedPods,
        protectedFiles,
        protectedVolumes,
        stillStuck.stream()
            .map(it -> new StillStuck(it.cause, it.pods, it.open, it.example, node))
            .toList());
  }
}
