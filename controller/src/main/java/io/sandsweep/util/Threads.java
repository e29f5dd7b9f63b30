package io.sandsweep.util;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Supplier;

/** Threads that never keep the JVM alive. */
public final class Threads {
  private Threads() {}

  /** Its one thread starts now, so that no submitter can hand it the host's mount namespace. */
  public static ScheduledExecutorService scheduler(String name) {
    var scheduler = new ScheduledThreadPoolExecutor(1, task -> daemon(name, task));
    scheduler.setRemoveOnCancelPolicy(true);
    scheduler.prestartCoreThread();
    return scheduler;
  }

  /** Most of a start is loading classes, and another core can share that. */
  public static <T> CompletableFuture<T> meanwhile(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> daemon("start", task).start());
  }

  public static void pause(Duration time) throws InterruptedIOException {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  public static Thread daemon(String name, Runnable task) {
    var thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }
}
