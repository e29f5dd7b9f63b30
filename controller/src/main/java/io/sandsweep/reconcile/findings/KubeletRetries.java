package io.sandsweep.reconcile.findings;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Cause;
import io.sandsweep.model.Certainty;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Finding;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.Stage;
import io.sandsweep.sandbox.desired.Deletion;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Knows when a pod only waits for the kubelet's next try. Until then it looks as it did before its
 * obstacle went, and the blame would fall on a healthy driver. No I/O, no clock.
 */
final class KubeletRetries {
  /** The kubelet's backoff doubles, so it is about as long as the failure is old, up to this. */
  private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(122);

  private static final Duration TIME_TO_FINISH = Duration.ofSeconds(10);

  private record Wait(Instant from, Duration atMost) {
    boolean lastsAt(Instant now) {
      return !now.isBefore(from) && now.isBefore(from.plus(atMost));
    }
  }

  private final Map<String, Wait> waits = new HashMap<>();

  void obstacleWent(Deletion pod, Instant now) {
    Duration age =
        Duration.between(pod.at(), now).plus(requireNonNullElse(pod.gracePeriod(), Duration.ZERO));
    Duration backoff = Collections.min(List.of(age.abs(), LONGEST_BACKOFF));
    waits.put(
        pod.subject().id(),
        new Wait(now, Duration.ofSeconds(backoff.toSeconds()).plus(TIME_TO_FINISH)));
  }

  /**
   * What to report instead of {@code best}, if anything.
   *
   * @param last the pod's finding until now
   */
  Optional<Cause> insteadOf(
      Cause best, List<Diagnosis> evidence, Deletion pod, @Nullable Finding last, Instant now) {
    String id = pod.subject().id();
    if (best.certainty() == Certainty.SEEN) {
      waits.remove(id);
      return Optional.empty();
    }
    if (last != null && hasGone(last, best, evidence)) {
      obstacleWent(pod, now);
    }
    // A step of sandsweep's own says nothing about containers that have not stopped.
    boolean mayWait = last != null || best.stage().compareTo(Stage.VOLUMES) >= 0;
    Wait wait = waits.get(id);
    if (wait != null && wait.lastsAt(now) && mayWait) {
      return Optional.of(new PodCause.WaitingForKubelet(wait.atMost));
    }
    waits.remove(id);
    return Optional.empty();
  }

  private static boolean hasGone(Finding last, Cause best, List<Diagnosis> evidence) {
    Cause old = last.cause();
    boolean wasAnObstacle =
        old.certainty() != Certainty.ASSUMED
            || !last.holders().isEmpty()
            || old.stage().compareTo(best.stage()) < 0;
    return wasAnObstacle
        && !(old instanceof PodCause.WaitingForKubelet)
        && evidence.stream().noneMatch(it -> it.cause().name().equals(old.name()))
        && last.diagnoses().noneMatch(it -> it.cause().name().equals(best.name()));
  }

  void retainOnly(Predicate<String> ids) {
    waits.keySet().removeIf(ids.negate());
  }
}
