package io.sandsweep.records;

import io.sandsweep.linux.sys.IoTask;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Saves the records: one write at a time, and not too often. It belongs to one thread. */
final class RecordWriter {
  private static final Logger LOG = LoggerFactory.getLogger(RecordWriter.class);

  /** Each write replaces the file, and its fsync shares a disk with the journal's. */
  private static final Duration INTERVAL = Duration.ofSeconds(10);

  /** Starts an {@link IoTask} that writes the record, on another thread. */
  private final Function<Records, CompletableFuture<?>> write;

  private final Executor owner;
  private Records saved;
  private CompletableFuture<?> writing = CompletableFuture.completedFuture(null);
  private long notBefore = System.nanoTime();
  private boolean failing;

  RecordWriter(Records saved, Function<Records, CompletableFuture<?>> write, Executor owner) {

    this.saved = saved;

    this.write = write;
    this.owner = owner;
  }

  /** Returns whether it has to be called again, though the record stays the same. */
  boolean saveIfDue(Records latest) {
    if (!writing.isDone()) {
      return true;
    }
    if (!latest.differsFrom(saved)) {
      return false;
    }
    if (System.nanoTime() - notBefore >= 0) {
      notBefore = System.nanoTime() + INTERVAL.toNanos();
      writing = save(latest);
    }
    return true;
  }

  /** For the end of the process. */
  CompletableFuture<?> saveNow(Records latest) {
    writing =
        writing.thenComposeAsync(
            none ->
                latest.differsFrom(saved) ? save(latest) : CompletableFuture.completedFuture(true),
            owner);
    return writing;
  }

  private CompletableFuture<Boolean> save(Records latest) {
    return write.apply(latest).handleAsync((result, failure) -> ended(latest, failure), owner);
  }

  private boolean ended(Records written, @Nullable Throwable failure) {
    if (failure == null) {
      saved = written;
    } else if (!failing) {
      LOG.warn(
          "cannot save the records of plan and holders, so a restart would lose them: {}",
          failure.getMessage());
    }
    failing = failure != null;
    return !failing;
  }
}
