package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.Finding;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.SummaryText;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.util.Backoff;
import io.sandsweep.util.TokenBucket;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/** What the Node condition should say, and when to write it. It does no I/O and has no clock. */
final class ConditionSchedule {
  static final Duration HEARTBEAT = Duration.ofMinutes(5);

  /** Every write wakes every watcher of Nodes in the cluster. */
  static final Duration INTERVAL = Duration.ofSeconds(10);

  private static final int BURST = 3;

  /**
   * How long a new agent leaves the condition as its predecessor wrote it, until its first pass.
   */
  static final Duration TIME_TO_START = Duration.ofMinutes(2);

  record Condition(String status, String reason, String message) {
    static Condition of(NodeStatus node) {
      String unknown = node.unknown();
      if (unknown != null) {
        return new Condition(
            "Unknown", "DesiredStateUnknown", EventText.cut(unknown, EventText.NOTE_BYTES));
      }
      List<Finding> stuck =
          node.findings().stream()
              .filter(it -> it.isStuck() && it.reason() != Reason.FINALIZER_PENDING)
              .toList();
      if (stuck.isEmpty()) {
        // Draining or replacing the node would not remove a finalizer.
        return node.findings().stream().anyMatch(it -> it.reason() == Reason.FINALIZER_PENDING)
            ? new Condition("False", Reason.FINALIZER_PENDING.label(), SummaryText.ONLY_FINALIZERS)
            : new Condition("False", "NothingStuck", SummaryText.NOTHING_STUCK);
      }
      List<Subject> pods =
          stuck.stream().map(Finding::subject).filter(Objects::nonNull).distinct().toList();
      String message = SummaryText.stuckPods(pods.stream().map(Subject::name).toList());
      return new Condition(
          "True", stuck.get(0).reason().label(), EventText.cut(message, EventText.NOTE_BYTES));
    }
  }

  private final TokenBucket writes;
  private final DoubleSupplier random;
  private final ClockReading startedBy;
  private @Nullable Condition written;
  private ClockReading heartbeat;
  private ClockReading retry;
  private int failures;

  ConditionSchedule(ClockReading now, DoubleSupplier random) {
    this.random = random;
    writes = new TokenBucket(INTERVAL, BURST, now.nanos());
    startedBy = now.plus(TIME_TO_START);
    heartbeat = now;
    retry = now;
  }

  /** What to write now, if anything. */
  Optional<Condition> next(NodeStatus node, ClockReading now) {
    if (node.lastFullPass() == null && !now.reached(startedBy)) {
      return Optional.empty();
    }
    Condition wanted = Condition.of(node);
    boolean due = !wanted.equals(written) || now.reached(heartbeat);
    return due && now.reached(retry) && writes.tryTake(now.nanos())
        ? Optional.of(wanted)
        : Optional.empty();
  }

  void wrote(Condition condition, ClockReading now) {
    written = condition;
    heartbeat = now.plus(Backoff.about(HEARTBEAT, random));
    failures = 0;
  }

  void failed(ClockReading now) {
    // It may have got through all the same.
    written = null;
    retry = now.plus(EventOutbox.backoff(random).after(++failures));
  }
}
