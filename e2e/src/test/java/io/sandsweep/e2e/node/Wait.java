package io.sandsweep.e2e.node;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;
import org.awaitility.pollinterval.IterativePollInterval;

/** Bounded waits, long enough that a slow machine does not fail a test. */
public final class Wait {
  public static final Duration PATIENCE = Duration.ofSeconds(60);

  private Wait() {}

  public static void eventually(ThrowingRunnable assertion) {
    await().untilAsserted(assertion);
  }

  /** Asserts again and again for a while, to show that something does not happen. */
  public static void throughout(Duration period, Runnable assertion) {
    long end = System.nanoTime() + period.toNanos();
    await()
        .until(
            () -> {
              boolean over = System.nanoTime() - end > 0;
              assertion.run();
              return over;
            });
  }

  static ConditionFactory await() {
    return Awaitility.await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(
            IterativePollInterval.iterative(
                last -> Duration.ofMillis(Math.min(200, last.toMillis() * 2)),
                Duration.ofMillis(2)));
  }
}
