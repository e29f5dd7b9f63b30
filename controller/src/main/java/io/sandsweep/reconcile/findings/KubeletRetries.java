package io.sandsweep.reconcile.findings;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Cause;
import io.sandsweep.model.Certainty;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Place;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.Stage;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Deletion;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Knows when a pod or a volume only waits for the kubelet's next try. Until then it looks as it did
 * before its obstacle went, and the blame would fall on a healthy driver. No I/O, no clock.
 */
final class KubeletRetries {
  /** The kubelet's backoff doubles, so it is about as long as the failure is old, up to this. */
  private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(122);

  private static final Duration TIME_TO_FINISH = Duration.ofSeconds(10);

  private record Wait(Instant from, Duration atMost) {
    static Wait after(Instant firstFailure, Instant now) {
      Duration backoff =
          Collections.min(List.of(Duration.between(firstFailure, now).abs(), LONGEST_BACKOFF));
      return new Wait(now, Duration.ofSeconds(backoff.toSeconds()).plus(TIME_TO_FINISH));
    }

    Optional<Cause> causeAt(Instant now) {
      return !now.isBefore(from) && now.isBefore(from.plus(atMost))
          ? Optional.of(new PodCause.WaitingForKubelet(atMost))
          : Optional.empty();
    }
  }

  private final Map<String, Wait> ofPods = new HashMap<>();
  private Set<HostPath> heldVolumes = Set.of();
  private Map<HostPath, Wait> ofVolumes = Map.of();

  void obstacleWent(Deletion pod, Instant now) {
    Instant deleted = pod.at().minus(requireNonNullElse(pod.gracePeriod(), Duration.ZERO));
    ofPods.put(pod.subject().id(), Wait.after(deleted, now));
  }

  /**
   * What to report of a pod instead of {@code best}, if anything.
   *
   * @param last the pod's finding until now
   */
  Optional<Cause> insteadOf(
      Cause best, List<Diagnosis> evidence, Deletion pod, @Nullable Finding last, Instant now) {
    String id = pod.subject().id();
    if (last != null && hasGone(last, best, evidence)) {
      obstacleWent(pod, now);
    }
    // A step of sandsweep's own says nothing about containers that have not stopped.
    boolean mayWait =
        best.certainty() != Certainty.SEEN
            && (last != null || best.stage().compareTo(Stage.VOLUMES) >= 0);
    Optional<Cause> waiting =
        Optional.ofNullable(ofPods.get(id)).filter(it -> mayWait).flatMap(it -> it.causeAt(now));
    if (waiting.isEmpty()) {
      ofPods.remove(id);
    }
    return waiting;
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

  void retainOnly(Predicate<String> pods) {
    ofPods.keySet().removeIf(pods.negate());
  }

  /** Follows the volumes that wait to be unstaged. Only an audit shows that one has been. */
  void audited(List<LastingSymptoms.Lasting> lasting, Instant began) {
    var held = new HashSet<HostPath>();
    var waits = new HashMap<HostPath, Wait>();
    for (LastingSymptoms.Lasting each : lasting) {
      Symptom symptom = each.symptom();
      if (symptom.cause().stage() != Stage.UNSTAGE
          || symptom.place().kind() != Place.Kind.STAGING) {
        continue;
      }
      Wait wait =
          heldVolumes.contains(symptom.path())
              ? Wait.after(each.since(), began)
              : ofVolumes.get(symptom.path());
      if (!symptom.holders().isEmpty()) {
        held.add(symptom.path());
      } else if (wait != null && wait.causeAt(began).isPresent()) {
        waits.put(symptom.path(), wait);
      }
    }
    heldVolumes = held;
    ofVolumes = waits;
  }

  /** What to report of a volume whose holders have just gone. */
  Optional<Cause> insteadOf(Diagnosis best) {
    return Optional.ofNullable(ofVolumes.get(best.place().path()))
        .filter(it -> best.cause().stage() == Stage.UNSTAGE)
        .map(it -> new PodCause.WaitingForKubelet(it.atMost));
  }
}
