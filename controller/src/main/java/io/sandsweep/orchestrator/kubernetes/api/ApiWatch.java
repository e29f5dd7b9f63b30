package io.sandsweep.orchestrator.kubernetes.api;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.ReplyBody;
import io.sandsweep.util.Backoff;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Follows one collection on a thread of its own, and replaces a watch that ends or falls silent.
 */
public final class ApiWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ApiWatch.class);
  private static final Duration FIRST_ANSWER_PATIENCE = Duration.ofSeconds(5);

  private static final int FAILURES_BEFORE_NEW_LIST = 2;

  /** Keeps the pause between watches that do bring news to a few seconds. */
  private static final int MOST_COUNTED_CUTS = 4;

  /** The server is asked to end each watch after about this long. */
  private static final Duration LIFE = Duration.ofMinutes(10);

  /**
   * How long to wait for what.
   *
   * @param silence after which a watch counts as broken
   * @param settled how long a watch with no news must last to count as one that worked
   */
  public record Timing(Duration silence, Duration settled, Backoff retry) {
    /** A healthy watch gets a bookmark about every minute. */
    public static final Timing USUAL =
        new Timing(
            Duration.ofSeconds(90),
            Duration.ofSeconds(5),
            new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30)));
  }

  /**
   * Where the news goes.
   *
   * @param listedAnew runs when changes may have been missed for good
   * @param brokeOrReturned runs just after {@link #isUnbroken} has changed
   */
  public record Listener(
      Fields.Receiver seen,
      Fields.Receiver deleted,
      Runnable listedAnew,
      Runnable brokeOrReturned) {}

  private final ApiClient api;
  private final ApiList list;
  private final Timing timing;
  private final Listener listener;
  private final Thread thread = Threads.daemon("api-watch", this::follow);
  private final CompletableFuture<Boolean> tried = new CompletableFuture<>();
  private volatile boolean unbroken;

  /** Where the next watch resumes. Empty if it needs a list first. */
  private String version = "";

  /** Watches since the last one that worked. */
  private int failures;

  /**
   * Watches in a row that ended before they had settled, with news or without. Each break and each
   * return withdraws every step, so a watch that keeps flapping would let none be taken.
   */
  private int cuts;

  public ApiWatch(ApiClient api, ApiList list, Timing timing, Listener listener) {
    this.api = api;
    this.list = list;
    this.timing = timing;
    this.listener = listener;
  }

  /** The future completes when it has begun, has failed, or has taken too long. */
  public CompletableFuture<Boolean> start() {
    thread.start();
    return tried.completeOnTimeout(false, FIRST_ANSWER_PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
  }

  public boolean isUnbroken() {
    return unbroken;
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void follow() {
    try {
      while (true) {
        try {
          watchOnce();
        } catch (IOException | RuntimeException failure) {
          // The read that this sets off will tell the operator why, if it fails too.
          LOG.debug("the watch of {} broke: {}", list.plural(), ApiFailure.describe(failure));
          if (failure instanceof ApiRefusal refusal && refusal.code() == 410) {
            version = "";
          }
          setUnbroken(false);
          Thread.sleep(timing.retry.after(Math.max(++failures, cuts)).toMillis());
        }
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    } finally {
      setUnbroken(false);
    }
  }

  /** Returns if the server ended the watch in the usual way, which is no break. */
  private void watchOnce() throws IOException {
    if (version.isEmpty()) {
      version = list.recentVersion(api);
      listener.listedAnew.run();
    }
    Duration life = Backoff.about(LIFE, Math::random);
    String path =
        list.query()
            + "watch=true&allowWatchBookmarks=true&timeoutSeconds="
            + life.toSeconds()
            + "&resourceVersion="
            + JsonApi.segment(version);
    try (ReplyBody body = api.openWatch(path, life)) {
      setUnbroken(true);
      ClockReading settled = ClockReading.now().plus(timing.settled);
      try {
        receive(body);
      } finally {
        boolean lasted = ClockReading.now().reached(settled);
        failures = lasted ? 0 : failures;
        // A new list skips an event that cannot be parsed, and a backlog that comes one to a watch.
        version = !lasted && Math.max(failures, cuts) >= FAILURES_BEFORE_NEW_LIST ? "" : version;
        cuts = lasted ? 0 : Math.min(cuts + 1, MOST_COUNTED_CUTS);
      }
      if (!ClockReading.now().reached(settled)) {
        throw new IOException("the server ended it at once");
      }
    }
  }

  private void receive(ReplyBody body) throws IOException {
    body.endWithin(timing.silence);
    list.fields()
        .under("object", "type")
        .readSequence(
            body,
            event -> {
              pass(event);
              failures = 0;
              body.endWithin(timing.silence);
            });
  }

  private void pass(JsonNode event) throws IOException {
    JsonNode object = event.path("object");
    String resumeAfter = Fields.text(object, "/metadata/resourceVersion");
    // If this event cannot be passed on, resuming before it would only bring it again.
    version = "";
    switch (Fields.text(event, "/type")) {
      case "ADDED", "MODIFIED" -> listener.seen.accept(object);
      case "DELETED" -> listener.deleted.accept(object);
      case "BOOKMARK" -> {}
      default -> throw new IOException("the server cannot resume it");
    }
    version = resumeAfter;
  }

  private void setUnbroken(boolean now) {
    boolean changed = unbroken != now;
    unbroken = now;
    // Whoever started it waits for the first outcome, and needs no other word of that one.
    if (!tried.complete(now) && changed) {
      listener.brokeOrReturned.run();
    }
  }
}
