package io.sandsweep.reconcile;

import io.sandsweep.linux.Errno;
import io.sandsweep.linux.Workers;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Part;
import io.sandsweep.store.Detached;
import io.sandsweep.store.Journal;
import io.sandsweep.store.Remembered;
import io.sandsweep.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes to the store, on its lane: each step before it is taken, and the state when it has
 * changed.
 */
final class Recorder {
  private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);

  private final Store store;
  private final Workers lane;
  private final Loop loop;
  private List<Remembered> saved;
  private @Nullable List<Remembered> unsaved;
  private boolean saving;
  private boolean failing;

  Recorder(Store store, Workers lane, Loop loop) {
    this.store = store;
    this.lane = lane;
    this.loop = loop;
    this.saved = store.remembered();
  }

  /**
   * Writes the new steps of these sandboxes' plans under one fsync. Gives the sandboxes back, each
   * with those of its steps that are now on disk marked as journaled.
   */
  CompletableFuture<List<Tracked>> journal(List<Tracked> sandboxes, Instant now) {
    var entries = new ArrayList<Journal.Entry>();
    var marks = new ArrayList<Runnable>();
    for (Tracked each : sandboxes) {
      var fresh = new HashSet<Step.Key>();
      for (Step step : each.plan.steps()) {
        if (!each.journaled.contains(step.key()) && fresh.add(step.key())) {
          Journal.Entry entry = entry(each, step, now);
          entries.add(entry);
          marks.add(
              () -> {
                each.journaled.add(step.key());
                Announcer.about(each).log("{} {}: {}", entry.step(), entry.path(), entry.reason());
              });
        }
      }
    }
    if (entries.isEmpty() || !(store instanceof Store.Writable writable)) {
      return CompletableFuture.completedFuture(sandboxes);
    }
    return Lanes.limited(lane.submit(() -> writable.journal().append(entries)))
        .exceptionally(
            failure ->
                new Journal.Written(
                    0, failure instanceof IOException io ? io : new IOException(failure)))
        .thenApplyAsync(
            written -> {
              marks.subList(0, written.entries()).forEach(Runnable::run);
              IOException failure = written.failure();
              if (failure != null) {
                sandboxes.forEach(each -> blame(each, failure));
              }
              return sandboxes;
            },
            loop);
  }

  private static void blame(Tracked each, IOException failure) {
    String message = "nothing is changed until it can be journaled: " + failure.getMessage();
    each.unjournaled()
        .ifPresent(
            step ->
                each.failures =
                    List.of(
                        new Outcome.Failed(
                            step.action(), step.path(), Errno.of(failure), message)));
  }

  private static Journal.Entry entry(Tracked each, Step step, Instant now) {
    var files = new LinkedHashMap<String, String>();
    if (step instanceof Step.RemoveDirectory remove) {
      for (Part part : remove.parts()) {
        if (part.content() != null) {
          files.put(part.path().toString(), part.content());
        }
      }
    }
    return new Journal.Entry(
        now,
        each.id(),
        each.verdict.name(),
        step.action().label(),
        step.path().toString(),
        each.reasonFor(step),
        files.isEmpty() ? Map.of() : files);
  }

  /**
   * One write at a time, of the newest state. A failure costs timers after a restart, and stops
   * nothing.
   */
  void save(List<Remembered> state) {
    if (saving) {
      unsaved = state;
      return;
    }
    saving = true;
    loop.when(
        saveLast(state),
        (done, failure) -> {
          if (failure != null && !failing) {
            LOG.warn(
                "cannot save the state, so a restart would lose its timers: {}",
                failure.getMessage());
          }
          failing = failure != null;
          saved = failing ? saved : state;
          saving = false;
          List<Remembered> next = unsaved;
          unsaved = null;
          if (next != null) {
            save(next);
          }
        });
  }

  /** If this fails, the next inspection finds them released again. */
  void released(List<Detached> mounts, Runnable then) {
    if (mounts.isEmpty() || !(store instanceof Store.Writable writable)) {
      return;
    }
    loop.when(
        lane.submit(
            () -> {
              Detached.remove(writable.directory(), mounts);
              return true;
            }),
        (done, failure) -> {
          if (failure == null) {
            then.run();
          } else {
            LOG.warn("cannot note that a detached mount is released: {}", failure.getMessage());
          }
        });
  }

  /** The lane has one thread, so this lands after any write that is under way. */
  CompletableFuture<Boolean> saveLast(List<Remembered> state) {
    boolean mayDiffer = unsaved != null || !state.equals(saved);
    unsaved = null;
    if (!mayDiffer || !(store instanceof Store.Writable writable)) {
      return CompletableFuture.completedFuture(false);
    }
    return lane.submit(
        () -> {
          writable.save(state);
          return true;
        });
  }
}
