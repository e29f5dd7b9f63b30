package io.sandsweep.reconcile;

import io.sandsweep.util.DutyCycleLimiter;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Notices a new {@link Hazard} long before the next survey would. On a busy node, surveys for a
 * change of the mount table come many seconds apart, and a short job can be over by then.
 */
final class Glances {
  private final Environment environment;
  private final Batcher glances;
  private final Batcher peeks;
  private final DutyCycleLimiter limiter;
  private boolean tableChanged;
  private Duration patience = Duration.ZERO;

  Glances(Environment environment, Runnable surveyNow) {
    this.environment = environment;
    limiter =
        new DutyCycleLimiter(
            400, Duration.ofMillis(100), Duration.ofSeconds(15), environment.nanos());
    glances =
        new Batcher(environment, id -> false, (waiters, finished) -> glance(finished, surveyNow));
    peeks = new Batcher(environment, id -> tableChanged, this::peek);
  }

  private void glance(Runnable finished, Runnable surveyNow) {
    long began = environment.nanos();
    tableChanged = false;
    environment.glance(
        hasNews -> {
          finished.run();
          limiter.spent(Duration.ofNanos(environment.nanos() - began), began);
          if (tableChanged) {
            scheduleGlance();
          }
          if (hasNews) {
            surveyNow.run();
          }
        });
  }

  void tableChanged(Duration soonest) {
    tableChanged = true;
    patience = soonest;
    // How long the next glance can wait depends on what the running one costs.
    if (!glances.isInFlight()) {
      scheduleGlance();
    }
  }

  private void scheduleGlance() {
    glances.add(
        Batcher.NODE, Collections.max(List.of(patience, limiter.restLeft(environment.nanos()))));
  }

  /** A glance that has been postponed is made now, unless this sandbox has nothing at risk. */
  void ends(String id) {
    if (tableChanged) {
      peeks.add(id);
    }
  }

  private void peek(List<String> ids, Runnable finished) {
    environment.peek(
        ids,
        mayBeAtRisk -> {
          finished.run();
          if (mayBeAtRisk && tableChanged) {
            glances.add(Batcher.NODE);
          }
        });
  }
}
