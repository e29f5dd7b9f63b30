package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.node.Io;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Bounded waits. They poll slowly, because dozens of them share the cores with the cluster. */
public final class Patience {
  /** Well under the default {@code --grace}: what happens within it has not waited for that. */
  static final Duration SOON = Duration.ofSeconds(100);

  /** For what takes the default {@code --stuck-after} and {@code --resync}, a minute each. */
  static final Duration TWO_TIMERS = Duration.ofMinutes(3);

  private Patience() {}

  public static void await(ThrowingRunnable assertion) {
    await(SOON, assertion);
  }

  public static void await(Duration limit, ThrowingRunnable assertion) {
    Awaitility.await()
        .atMost(limit)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(assertion);
  }

  /** Asserts again and again for a while, to show that something does not happen. */
  static void throughout(Duration period, Runnable assertion) {
    long end = System.nanoTime() + period.toNanos();
    assertion.run();
    while (System.nanoTime() - end < 0) {
      pause(Duration.ofSeconds(2));
      assertion.run();
    }
  }

  public static void pause(Duration period) {
    Io.run(() -> Thread.sleep(period.toMillis()));
  }
}
