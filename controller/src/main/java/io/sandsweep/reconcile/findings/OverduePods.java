package io.sandsweep.reconcile.findings;

import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.desired.Deletion;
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

/** Follows each deleted workload until its orchestrator no longer lists it. No I/O, no clock. */
public final class OverduePods {
  private final Duration stuckAfter;

  /** Once overdue a workload stays so, even if the clock is set back. */
  private final Set<String> overdue = new HashSet<>();

  /** The kubelet cannot finish a pod without the API, so it gets new time after an outage. */
  private final Map<String, Instant> extendedAt = new HashMap<>();

  /** When each pod was first missing from the API. */
  private final Map<String, Instant> leftAt = new HashMap<>();

  private Map<String, Deletion> deletions = Map.of();

  public OverduePods(Duration stuckAfter) {
    this.stuckAfter = stuckAfter;
  }

  void heard(List<Deletion> latest, Instant now) {
    var current = new HashMap<String, Deletion>();
    for (Deletion deletion : latest) {
      current.put(
          deletion.subject().id(),
          new Deletion(deletion.subject(), deadline(deletion, now), deletion.gracePeriod()));
    }
    deletions.keySet().stream()
        .filter(id -> !current.containsKey(id))
        .forEach(id -> leftAt.put(id, now));
    leftAt.keySet().removeIf(id -> current.containsKey(id) || !isRecent(leftAt.get(id), now));
    deletions = current;
    overdue.retainAll(current.keySet());
    extendedAt.keySet().retainAll(current.keySet());
  }

  private Instant deadline(Deletion deletion, Instant now) {
    // If this node's clock is behind, the grace period still ends its whole length after it began.
    Duration grace = deletion.gracePeriod();
    Instant latest =
        grace == null ? deletion.at() : Collections.min(List.of(deletion.at(), now.plus(grace)));
    // The kubelet's last request, with no grace period, dates the deletion back to its beginning.
    // A pod is not overdue for time that it had been given.
    Deletion before = deletions.get(deletion.subject().id());
    return before == null
        ? latest
        : Collections.min(List.of(before.at(), Collections.max(List.of(latest, now))));
  }

  /** Each pod past its deadline gets one extension, so an API that keeps failing hides none. */
  void outageEnded(Predicate<String> isReported, Instant now) {
    deletions.forEach(
        (id, deletion) -> {
          if (deletion.at().isBefore(now)
              && !isReported.test(id)
              && extendedAt.putIfAbsent(id, now) == null) {
            overdue.remove(id);
          }
        });
  }

  boolean hasAnExtension(String id, Instant now) {
    return isRecent(extendedAt.get(id), now);
  }

  /** Whether it has left the API within {@code --stuck-after}, and not before {@code since}. */
  boolean hasJustLeft(String id, Instant since, Instant now) {
    Instant left = leftAt.get(id);
    return left != null && !left.isBefore(since) && isRecent(left, now);
  }

  private boolean isRecent(@Nullable Instant from, Instant now) {
    return from != null && !now.isBefore(from) && now.isBefore(from.plus(stuckAfter));
  }

  public boolean isOverdue(String id, Instant now) {
    Deletion deletion = deletions.get(id);
    return deletion != null
        && (overdue.contains(id)
            || !(now.isBefore(deletion.at().plus(stuckAfter)) || hasAnExtension(id, now)));
  }

  public boolean isAnyOverdue(Instant now) {
    return deletions.keySet().stream().anyMatch(id -> isOverdue(id, now));
  }

  List<Subject> overdueAt(Instant now) {
    deletions.keySet().stream().filter(id -> isOverdue(id, now)).toList().forEach(overdue::add);
    return deletions.values().stream()
        .map(Deletion::subject)
        .filter(it -> overdue.contains(it.id()))
        .toList();
  }

  Optional<Deletion> deletionOf(String id) {
    return Optional.ofNullable(deletions.get(id));
  }
}
