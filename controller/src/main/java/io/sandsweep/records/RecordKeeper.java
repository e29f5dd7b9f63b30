package io.sandsweep.records;

import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.thread.Workers;
import io.sandsweep.model.Action;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Workload;
import io.sandsweep.model.records.HoldersReport;
import io.sandsweep.model.records.PlanReport;
import io.sandsweep.model.records.Query;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.store.Store;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the {@link Records} up to date, on a thread of its own. The controller only leaves its
 * latest forecast here. The disk and the API are asked from further threads, so the records can be
 * read while either hangs.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every result comes back as a task.
public final class RecordKeeper implements Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(RecordKeeper.class);
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(100);
  private static final Duration WHILE_PENDING = Duration.ofSeconds(10);

  /** After an update it rests this many times as long as that took. */
  private static final int REST = 20;

  /** A thread that hangs is not replaced: a second would only hang beside it. */
  private static final Workers.Limits ONE_THREAD = new Workers.Limits(1, Duration.ofDays(1), 0);

  private record Input(NodeStatus status, Forecast forecast) {}

  private final ScheduledExecutorService thread = Threads.scheduler("records");

  /** Most forecasts are passed over. These are not, or a short hold would never be recorded. */
  private final BlockingQueue<Input> lastOfAHold = new ArrayBlockingQueue<>(16);

  private final AtomicBoolean queued = new AtomicBoolean();
  private final String nodeName;
  private final Store store;
  private final Causes causes;
  private final ManifestCache manifests;
  private final Workers writes;
  private final Workers measures;
  private final BiConsumer<Map<Action, Integer>, Map<Workload, Integer>> gauges;
  private final RecordWriter writer;

  private volatile @Nullable Input latest;
  private volatile long notBefore = System.nanoTime();

  // Only its own thread touches these.
  private PlanRecord plan;
  private StuckRecord stuck;
  private HoldRecord holds;
  private int unrecorded;
  private List<String> unrecordedHolds = List.of();
  private boolean measuring;
  private @Nullable Future<?> reminder;

  /**
   * {@code gauges} hears how many steps are planned, and how many teardowns each workload holds.
   */
  public RecordKeeper(
      Orchestrator orchestrator,
      Host host,
      Store store,
      BiConsumer<Map<Action, Integer>, Map<Workload, Integer>> gauges) {
    this.store = store;
    this.gauges = gauges;
    nodeName = orchestrator.nodeName();
    causes = new Causes(orchestrator.layout());
    manifests = new ManifestCache(orchestrator, thread, this::updateSoon);
    writes = new Workers(host, "record", ONE_THREAD, thread);
    measures = new Workers(host, "measure", ONE_THREAD, thread);
    Records saved = load(host);
    plan = saved.plan();
    stuck = saved.stuck();
    holds = saved.holds();
    writer = new RecordWriter(saved, this::write, thread);
  }

  private Records load(Host host) {
    try {
      return store instanceof Store.Writable writable
          ? host.call(() -> Records.read(writable.directory()))
          : Records.EMPTY;
    } catch (IOException failure) {
      LOG.warn("the records of plan and holders start empty: {}", failure.getMessage());
      return Records.EMPTY;
    }
  }

  private CompletableFuture<Records> write(Records records) {
    return writes.submit(
        () -> {
          if (store instanceof Store.Writable writable) {
            records.write(writable.directory());
          }
          return records;
        });
  }

  private Records records() {
    return new Records(plan, stuck, holds);
  }

  @Override
  public void foreseen(NodeStatus status, Forecast forecast) {
    Input before = latest;
    if (before != null
        && before.status.unknown() == null
        && !forecast.heldPlaces().containsAll(before.forecast.heldPlaces())) {
      var unused = lastOfAHold.offer(before);
    }
    latest = new Input(status, forecast);
    updateSoon();
  }

  private void updateSoon() {
    if (queued.compareAndSet(false, true)) {
      thread.schedule(
          () -> {
            queued.set(false);
            update();
          },
          notBefore - System.nanoTime(),
          TimeUnit.NANOSECONDS);
    }
  }

  private NodeState update() {
    Input input = latest;
    if (input == null) {
      return new NodeState(nodeName, null, "its agent has not finished its first pass");
    }
    long began = System.nanoTime();
    String unknown = input.status.unknown();
    try {
      for (Input past = lastOfAHold.poll(); past != null; past = lastOfAHold.poll()) {
        holds = holds.after(past.forecast, causes, manifests, past.status.at());
      }
      if (unknown == null) {
        apply(input, Instant.now());
      }
      saveAndRemind();
    } catch (RuntimeException bug) {
      LOG.error("cannot keep the records up", bug);
      unknown = "its agent cannot update its records: " + bug;
    }
    long ended = System.nanoTime();
    notBefore =
        ended
            + Math.min(
                WHILE_PENDING.toNanos(),
                Math.max(SHORTEST_PAUSE.toNanos(), REST * (ended - began)));
    return new NodeState(nodeName, input.status.mode(), unknown);
  }

  private void apply(Input input, Instant now) {
    Map<Action, Integer> planned = Map.of();
    if (input.status.mode() == Mode.OBSERVE || plan.from() != null) {
      PlanRecord.Update update = plan.after(input.forecast, now);
      plan = update.next();
      StuckRecord.Update outcomes =
          stuck.after(
              input.status.mode() == Mode.OBSERVE ? input.forecast.stuck().toList() : List.of(),
              input.forecast.undecided(),
              now);
      stuck = outcomes.next();
      unrecorded = update.unrecorded() + outcomes.unrecorded();
      planned = update.counts();
      measure(update.unmeasured());
    }
    holds = holds.after(input.forecast, causes, manifests, now);
    unrecordedHolds = holds.unrecorded(input.forecast, causes);
    var held = new HashMap<>(holds.open());
    if (!unrecordedHolds.isEmpty()) {
      held.merge(Workload.OTHERS, unrecordedHolds.size(), Integer::sum);
    }
    gauges.accept(planned, held);
  }

  /** Time alone makes a step due, and lets a write or a request be made again. */
  private void saveAndRemind() {
    boolean isUnsaved = writer.saveIfDue(records());
    if (reminder != null) {
      reminder.cancel(false);
    }
    if (isUnsaved
        || plan.steps().stream().anyMatch(it -> it.due() != null && !it.isDueAt(plan.seen()))) {
      reminder = thread.schedule(this::updateSoon, WHILE_PENDING.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  private void measure(List<Forecast.Previewed> steps) {
    if (measuring || steps.isEmpty()) {
      return;
    }
    measuring = true;
    measures
        .submit(() -> Sizes.of(steps))
        .whenCompleteAsync(
            (sizes, failure) -> {
              measuring = false;
              if (failure == null) {
                plan = plan.measured(sizes);
                updateSoon();
              } else {
                LOG.error("cannot measure what would be removed", failure);
              }
            },
            thread);
  }

  public CompletableFuture<PlanReport> plan(Query query) {
    return CompletableFuture.supplyAsync(
        () -> {
          NodeState node = update();
          return RecordReports.plan(plan, stuck, node, unrecorded, query, Instant.now());
        },
        thread);
  }

  public CompletableFuture<HoldersReport> holders(Query query) {
    return CompletableFuture.supplyAsync(
        () -> {
          NodeState node = update();
          return RecordReports.holders(holds, unrecordedHolds, node, query, Instant.now());
        },
        thread);
  }

  /** Completes when the records are on disk, or cannot be. */
  public CompletableFuture<?> save() {
    return CompletableFuture.supplyAsync(this::update, thread)
        .thenComposeAsync(node -> writer.saveNow(records()), thread);
  }
}
