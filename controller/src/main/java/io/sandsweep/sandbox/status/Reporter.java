package io.sandsweep.sandbox.status;

import io.sandsweep.model.NodeCounts;
import io.sandsweep.model.Notice;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Symptom;
import java.time.Duration;
import java.util.List;

/** A destination for reports. The loop thread calls it, so no method may block or do I/O. */
public interface Reporter {

  /** After every pass, and so possibly many times a second. */
  default void observed(NodeStatus status) {}

  /**
   * With each status that is {@link #observed}. Reading the forecast takes time, so do it later.
   */
  default void foreseen(NodeStatus status, Forecast forecast) {}

  /** After every full pass. */
  default void counted(NodeCounts counts) {}

  default void happened(Notice notice) {}

  default void attempted(Outcome outcome) {}

  /** A sandbox is being tried again. */
  default void retried() {}

  /** The last mount and cgroup of a sandbox went, this long after it was first seen over. */
  default void tornDown(Duration after) {}

  /**
   * False while its warnings do not arrive, so that silence is not taken for health. Any thread.
   */
  default boolean isHeard() {
    return true;
  }

  /** What is wrong with its own work, to be reported with each audit's findings. Any thread. */
  default List<Symptom> symptoms() {
    return List.of();
  }

  /** Hears what became of reports that were sent elsewhere. Called from any thread. */
  interface Deliveries {
    enum Result {
      SENT,
      FAILED,
      DROPPED
    }

    void count(Result result);
  }
}
