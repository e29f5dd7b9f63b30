package io.sandsweep.reconcile;

import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.util.Alarm;
import io.sandsweep.util.Backoff;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * When a resync begins and ends. A <em>resync</em> goes through a survey, a read and an inspection
 * for every sandbox, and so says whether the desired state is known. One is under way at most.
 */
final class Resyncs {
  private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(250);

  /**
   * One that is under way.
   *
   * @param surveyed the sequence number at which its survey ended
   * @param looking the sandboxes that it waits for, and {@link Batcher#NODE} until its own
   *     inspection has ended
   */
  private record Resync(long surveyed, List<Request> requests, Set<String> looking) {}

  private final Duration interval;
  private final Alarm next;
  private final Backoff whileUnknown;
  private boolean wanted;
  private @Nullable Resync current;
  private int failuresInARow;

  Resyncs(Environment environment, Duration interval, Alarm next) {
    this.interval = Collections.max(List.of(interval, SHORTEST_INTERVAL));
    this.next = next;
    whileUnknown = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30), environment::random);
  }

  void want() {
    wanted = true;
  }

  /** Whether the survey that starts now begins one. */
  boolean takeTurn(boolean nothingIsKnown) {
    boolean begins = current == null && (wanted || nothingIsKnown);
    wanted &= !begins;
    return begins;
  }

  /** {@code requests} are answered only after it has ended. */
  void surveyed(long sequence, List<Request> requests, Collection<SandboxState> sandboxes) {
    var looking = new HashSet<>(List.of(Batcher.NODE));
    sandboxes.stream()
        .filter(it -> it.phase() instanceof Phase.Looking)
        .forEach(it -> looking.add(it.id()));
    current = new Resync(sequence, requests, looking);
  }

  /** Whether a call that began at this sequence number can serve the one that is under way. */
  boolean isServedBy(long began) {
    return current != null && began > current.surveyed;
  }

  /** Returns true if the resync was waiting only for this look. */
  boolean lookEnded(String id) {
    if (current == null || !current.looking.remove(id) || !current.looking.isEmpty()) {
      return false;
    }
    failuresInARow = 0;
    end();
    return true;
  }

  void failed() {
    end();
    next.within(whileUnknown.after(++failuresInARow));
  }

  private void end() {
    if (current != null) {
      current.requests.forEach(Request::markSeen);
    }
    current = null;
    next.within(wanted ? Duration.ZERO : interval);
  }
}
