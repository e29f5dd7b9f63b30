package io.sandsweep.reconcile.findings;

import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Deletion;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.TracedHolder;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows each deleted workload until its orchestrator no longer lists it, whatever is left of it
 * on the node. No I/O, no clock.
 */
public final class OverdueDetector {
  private final Layout layout;
  private final Duration stuckAfter;
  private final Function<String, Optional<SandboxState>> sandboxes;

  /** Once reported a workload stays overdue, even if the clock is set back. */
  private final Set<String> reported = new HashSet<>();

  private Desired.@Nullable Known known;
  private Map<String, Deletion> deletions = Map.of();

  /** By the sandbox that they are about. */
  private Map<Optional<String>, List<Symptom>> symptoms = Map.of();

  public OverdueDetector(
      Layout layout, Duration stuckAfter, Function<String, Optional<SandboxState>> sandboxes) {
    this.layout = layout;
    this.stuckAfter = stuckAfter;
    this.sandboxes = sandboxes;
  }

  public void heard(Desired.Known latest, Instant now) {
    var current = new HashMap<String, Deletion>();
    for (Deletion deletion : latest.deletions()) {
      current.put(
          deletion.subject().id(),
          new Deletion(deletion.subject(), deadline(deletion, now), deletion.gracePeriod()));
    }
    known = latest;
    deletions = current;
    reported.retainAll(current.keySet());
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

  public void audited(List<Symptom> lasting) {
    symptoms =
        lasting.stream().collect(Collectors.groupingBy(it -> Optional.ofNullable(it.sandbox())));
  }

  public boolean isOverdue(String id, Instant now) {
    Deletion deletion = deletions.get(id);
    return deletion != null
        && (reported.contains(id) || !now.isBefore(deletion.at().plus(stuckAfter)));
  }

  public boolean isAnyOverdue(Instant now) {
    return deletions.keySet().stream().anyMatch(id -> isOverdue(id, now));
  }

  /**
   * The {@code stuck} teardowns, by id, each dated from its deletion. With them, a finding for
   * every overdue workload that is not among them.
   */
  public List<Finding> complete(Map<String, Finding> stuck, Instant now) {
    var all = new HashMap<>(stuck);
    Desired.Known desired = known;
    deletions.forEach(
        (id, deletion) -> {
          if (desired != null && isOverdue(id, now)) {
            reported.add(id);
            all.computeIfAbsent(id, key -> explain(deletion, desired));
          }
          all.computeIfPresent(id, (key, finding) -> finding.begunBy(deletion.at()));
        });
    return List.copyOf(all.values());
  }

  private Finding explain(Deletion deletion, Desired.Known desired) {
    String id = deletion.subject().id();
    Optional<SandboxState> state = sandboxes.apply(id);
    Deletion.Cause cause =
        desired.whyListed(
            id,
            state.map(it -> it.assessment().parts()).orElse(List.of()),
            Stream.of(Optional.of(id), Optional.<String>empty())
                .flatMap(about -> symptoms.getOrDefault(about, List.of()).stream())
                .toList());
    return new Finding(
        cause.reason(),
        deletion.subject(),
        state.flatMap(it -> it.sandbox().roots().stream().findFirst()).orElse(layout.home()),
        deletion.at(),
        cause.summary(),
        cause.holders().stream()
            .map(holder -> TracedHolder.trace(holder, layout, this::nameOf))
            .toList(),
        cause.advice());
  }

  private String nameOf(String id) {
    return sandboxes.apply(id).map(state -> state.verdict().name()).orElse(id);
  }
}
