package io.sandsweep.records;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Cause;
import io.sandsweep.model.PodCause;
import io.sandsweep.sandbox.status.Forecast;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The sandboxes that have been stuck on a node that observes, and whether {@code clean} would have
 * freed each. Immutable.
 *
 * @param from since when it is complete; null if the node has never observed
 */
public record StuckRecord(@Nullable Instant from, List<Entry> entries) {
  static final StuckRecord EMPTY = new StuckRecord(null, List.of());

  static final int MAX_ENTRIES = 2000;

  /**
   * One sandbox, as it was last seen.
   *
   * @param remaining the name of the cause that would have kept it stuck; null if there is none
   * @param ended null while it is stuck
   */
  public record Entry(String id, String name, @Nullable String remaining, @Nullable Instant ended) {
    public Entry {
      Stream.of(id, name).forEach(Objects::requireNonNull);
    }
  }

  /** {@code unrecorded} is for how many of the stuck sandboxes there was no room. */
  record Update(StuckRecord next, int unrecorded) {}

  Update after(List<Forecast.Stuck> stuck, Set<String> undecided, Instant now) {
    var before = new HashMap<String, Entry>();
    entries.forEach(entry -> before.put(entry.id, entry));
    var next = new LinkedHashMap<String, Entry>();
    for (Forecast.Stuck pod : stuck.subList(0, Math.min(stuck.size(), MAX_ENTRIES))) {
      String id = Bounds.text(pod.subject().id());
      Cause cause = pod.remaining();
      Entry old = before.get(id);
      // The kubelet's own backoff says nothing about clean, so what was known before it stands.
      if (cause instanceof PodCause.WaitingForKubelet || (old != null && undecided.contains(id))) {
        if (old != null) {
          next.put(id, old);
        }
      } else {
        String name = Bounds.text(pod.subject().name());
        next.put(id, new Entry(id, name, cause == null ? null : cause.name(), null));
      }
    }
    for (Entry old : entries) {
      next.putIfAbsent(
          old.id, old.ended == null ? new Entry(old.id, old.name, old.remaining, now) : old);
    }
    Bounds.Trimmed<Entry> kept =
        Bounds.trim(
            List.copyOf(next.values()),
            Entry::ended,
            MAX_ENTRIES,
            requireNonNullElse(from, now),
            now);
    return new Update(
        new StuckRecord(kept.from(), kept.entries()), Math.max(0, stuck.size() - MAX_ENTRIES));
  }

  boolean differsFrom(StuckRecord saved) {
    return !Objects.equals(from, saved.from)
        || !Set.copyOf(entries).equals(Set.copyOf(saved.entries));
  }
}
