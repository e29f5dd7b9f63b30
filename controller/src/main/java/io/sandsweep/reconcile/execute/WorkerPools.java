package io.sandsweep.reconcile.execute;

import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.thread.Workers;
import io.sandsweep.reconcile.plan.Step;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * One pool for each kind of host I/O, so that neither a hung call nor a long deletion holds up the
 * others.
 */
public record WorkerPools(
    Workers surveys,
    Workers inspections,
    Workers searches,
    Workers store,
    Workers markers,
    Workers unmounts,
    Workers servedUnmounts,
    Workers escalations,
    Workers drivers,
    Workers deletions) {

  /** {@code supervisor} starts the threads, and replaces those that hang. */
  public static WorkerPools on(Host host, ScheduledExecutorService supervisor, int deleteThreads) {
    BiFunction<String, Workers.Limits, Workers> pool =
        (name, limits) -> new Workers(host, name, limits, supervisor);
    return new WorkerPools(
        pool.apply("survey", new Workers.Limits(1, Duration.ofSeconds(30), 4)),
        pool.apply("inspect", new Workers.Limits(1, Duration.ofSeconds(30), 4)),
        pool.apply("search", new Workers.Limits(1, Duration.ofSeconds(10), 4)),
        pool.apply("store", new Workers.Limits(1, Duration.ofSeconds(30), 0)),
        pool.apply("protect", new Workers.Limits(1, Duration.ofSeconds(1), 4)),
        pool.apply("unmount", new Workers.Limits(4, Duration.ofMillis(500), 64)),
        // Apart, since a workload can bring its own server, and hang every thread here.
        pool.apply("served", new Workers.Limits(4, Duration.ofMillis(500), 64)),
        // Apart, since these are what frees the unmount pool when all its threads hang.
        pool.apply("escalate", new Workers.Limits(1, Duration.ofSeconds(1), 16)),
        pool.apply("driver", new Workers.Limits(2, Duration.ofSeconds(1), 64)),
        pool.apply("delete", new Workers.Limits(deleteThreads, Duration.ofMinutes(1), 2)));
  }

  /** In the pool that suits the attempt's steps. */
  public <T> CompletableFuture<T> submit(Attempt attempt, IoTask<T> task) {
    List<Step> steps = attempt.permit().steps();
    if (attempt.permit().isForMarkers()) {
      return markers.submit(task);
    }
    if (steps.get(0) instanceof Step.Unpublish) {
      return drivers.submit(task);
    }
    if (steps.stream().anyMatch(step -> step.action().escalates())) {
      return escalations.submit(task);
    }
    if (steps.stream()
        .anyMatch(step -> step instanceof Step.OnMount on && on.mount().hasServer())) {
      return servedUnmounts.submit(task);
    }
    if (steps.get(0) instanceof Step.OnMount || steps.get(0) instanceof Step.RemoveCgroup) {
      return unmounts.submit(task);
    }
    return deletions.submit(
        () -> {
          Host.lowerIoPriority();
          return task.run();
        });
  }

  /** A deletion that takes long is not hung, and a call to a driver has a deadline. */
  public int hungCalls() {
    return Stream.of(
            surveys, inspections, searches, store, markers, unmounts, servedUnmounts, escalations)
        .mapToInt(Workers::overdue)
        .sum();
  }
}
