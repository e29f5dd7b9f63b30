package io.sandsweep.util;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Runs its task once, at the earliest of the times that it has been set for. Not thread-safe. */
public final class Alarm {
  private static final Duration LONGEST = Duration.ofDays(1);

  private final Scheduler scheduler;
  private final Runnable task;
  private @Nullable Runnable cancel;
  private long dueAt;

  public Alarm(Scheduler scheduler, Runnable task) {
    this.scheduler = scheduler;
    this.task = task;
  }

  public void within(Duration delay) {
    Duration bounded = delay.compareTo(LONGEST) > 0 ? LONGEST : delay;
    long at = scheduler.nanos() + bounded.toNanos();
    if (cancel != null) {
      if (dueAt - at <= 0) {
        return;
      }
      cancel.run();
    }
    dueAt = at;
    cancel =
        scheduler.schedule(
            bounded,
            () -> {
              cancel = null;
              task.run();
            });
  }
}
