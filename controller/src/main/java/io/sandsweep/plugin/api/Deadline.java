package io.sandsweep.plugin.api;

import io.sandsweep.util.Durations;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** Cuts off a blocking call that takes too long. */
final class Deadline implements AutoCloseable {
  private static final ScheduledExecutorService TIMER = Threads.scheduler("deadline");

  private final Duration limit;
  private final Runnable cutOff;
  private ScheduledFuture<?> alarm;
  private volatile boolean hasPassed;

  Deadline(Duration limit, Runnable cutOff) {
    this.limit = limit;
    this.cutOff = cutOff;
    alarm = schedule();
  }

  private ScheduledFuture<?> schedule() {
    return TIMER.schedule(
        () -> {
          hasPassed = true;
          cutOff.run();
        },
        limit.toMillis(),
        TimeUnit.MILLISECONDS);
  }

  void restart() {
    close();
    alarm = schedule();
  }

  /** For a call that has ended, since one that was cut off can end in any way. */
  void check() throws IOException {
    if (hasPassed) {
      throw new IOException("no answer in " + Durations.format(limit));
    }
  }

  @Override
  public void close() {
    alarm.cancel(false);
  }
}
