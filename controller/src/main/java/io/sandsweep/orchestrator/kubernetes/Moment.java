package io.sandsweep.orchestrator.kubernetes;

import java.time.Duration;
import java.time.Instant;

/** Now, on both clocks: the monotonic one for waiting, and the wall's for what people read. */
record Moment(long nanos, Instant wall) {
  static Moment now() {
    return new Moment(System.nanoTime(), Instant.now());
  }

  Moment plus(Duration duration) {
    return new Moment(nanos + duration.toNanos(), wall.plus(duration));
  }

  boolean reached(Moment other) {
    return nanos - other.nanos >= 0;
  }
}
