package io.sandsweep.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.thread.Poller;
import io.sandsweep.linux.thread.Workers;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Report;
import io.sandsweep.reconcile.execute.Attempt;
import io.sandsweep.reconcile.execute.Teardown;
import io.sandsweep.reconcile.execute.WorkerPools;
import io.sandsweep.reconcile.findings.Audit;
import io.sandsweep.reconcile.observe.HolderFinder;
import io.sandsweep.reconcile.observe.Inspector;
import io.sandsweep.reconcile.observe.NamespaceCache;
import io.sandsweep.reconcile.observe.Surveyor;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.store.Detached;
import io.sandsweep.store.Journal;
import io.sandsweep.store.Quarantine;
import io.sandsweep.store.Remembered;
import io.sandsweep.store.Store;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real {@link Environment}: the controller's thread, the workers, and the clocks. */
@SuppressWarnings("FutureReturnValueIgnored") // Every answer goes to a callback.
public final class EffectRunner implements Environment {
  private static final Logger LOG = LoggerFactory.getLogger(EffectRunner.class);
  private static final Duration DEAD_AFTER = Duration.ofSeconds(30);

  /** The kernel takes about a minute to print a table with 32,767 mounts on one path. */
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  /**
   * Keeps the poller's two kinds of wait apart. An id is a file's name, so none begins with this.
   */
  private static final String EXIT = "/";

  private final ScheduledExecutorService loop = Threads.scheduler("loop");
  private final ScheduledExecutorService api = Threads.scheduler("api");
  private final ScheduledExecutorService inquiries = Threads.scheduler("inquiries");
  private final Orchestrator orchestrator;
  private final Store store;
  private final WorkerPools pools;
  private final Surveyor surveyor;
  private final Inspector inspector;
  private final Quarantine quarantine;
  private final Teardown teardown;
  private final Poller poller;
  private final List<Reporter> reporters;
  private final Controller controller;
  private final Relay relay = new Relay();

  private final CompletableFuture<Throwable> crash = new CompletableFuture<>();
  private volatile long lastTurn = System.nanoTime();
  private CompletableFuture<Void> kills = CompletableFuture.completedFuture(null);

  public EffectRunner(
      Orchestrator orchestrator,
      Host host,
      Store store,
      Settings settings,
      List<Reporter> reporters)
      throws IOException {
    this.orchestrator = orchestrator;
    this.store = store;
    this.reporters = reporters;
    pools = WorkerPools.on(host, loop, settings.deleteThreads());
    surveyor = new Surveyor(orchestrator.layout());
    inspector = new Inspector(orchestrator.layout());
    quarantine = new Quarantine(orchestrator.layout().home());
    teardown =
        new Teardown(
            quarantine,
            store,
            pools.deletions()::offerToTheOthers,
            orchestrator.drivers(),
            InstantSource.system());
    poller = Poller.start(host, relay);
    controller = new Controller(this, orchestrator, store, settings, reporters);
  }

  // For the commands, on any thread.

  public void start(Duration delay) {
    post(() -> controller.start(delay));
  }

  public void submit(Request request) {
    post(() -> controller.submit(request));
    crash.thenAccept(request.result()::completeExceptionally);
    request.result().whenComplete((report, failure) -> post(() -> controller.ended(request)));
  }

  /** Whether the controller's thread turns. Neither the API nor the storage can make this false. */
  public boolean isAlive() {
    return !crash.isDone() && System.nanoTime() - lastTurn < DEAD_AFTER.toNanos();
  }

  /** The controller has then lost a timer or an answer, and takes no further step. */
  public void whenCrashed(Runnable action) {
    crash.thenRun(action);
  }

  public boolean isReady() {
    return controller.isReady();
  }

  /** What the controller knows now. It looks at nothing for this. */
  public CompletableFuture<Report> report() {
    return CompletableFuture.supplyAsync(controller::describe, loop);
  }

  public CompletableFuture<List<Remembered>> remembered() {
    return CompletableFuture.supplyAsync(controller::remembered, loop);
  }

  /**
   * Completes when the state is saved and no kill has a cgroup frozen. It waits for no other
   * worker.
   */
  public CompletableFuture<Void> stop() {
    var stopped = new CompletableFuture<Void>();
    post(() -> controller.stop(() -> kills.thenRun(() -> stopped.complete(null))));
    return stopped;
  }

  // For the controller, on its thread.

  @Override
  public Instant time() {
    return Instant.now();
  }

  @Override
  public long nanos() {
    return System.nanoTime();
  }

  @Override
  public double random() {
    return Math.random();
  }

  @Override
  public Runnable schedule(Duration delay, Runnable task) {
    Future<?> pending = loop.schedule(() -> turn(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    return () -> pending.cancel(false);
  }

  @Override
  public void watch(Listener listener, Runnable begun) {
    relay.listener = listener;
    CompletableFuture.runAsync(() -> orchestrator.watch(relay), api)
        .whenComplete((none, failure) -> post(begun));
  }

  @Override
  public void survey(Consumer<SurveyResult> done, Consumer<Throwable> failed) {
    poller.watchTable();
    call(
        pools.surveys(),
        () -> new SurveyResult(surveyor.survey(), store.notes(), quarantine.names().size()),
        done,
        failed);
  }

  @Override
  public void glance(Consumer<Boolean> done) {
    poller.watchTable();
    // The survey that follows a failure meets it too, and reports it.
    call(pools.surveys(), surveyor::glance, done, failure -> done.accept(true));
  }

  @Override
  public void peek(List<String> ids, Consumer<Boolean> done) {
    call(pools.surveys(), () -> surveyor.peek(ids), done, failure -> done.accept(true));
  }

  @Override
  public void anyRemains(List<String> ids, Consumer<Boolean> done) {
    call(pools.surveys(), () -> surveyor.anyRemains(ids), done, failure -> done.accept(true));
  }

  @Override
  public void read(Survey survey, Consumer<Desired.Snapshot> done, Consumer<Throwable> failed) {
    answer(CompletableFuture.supplyAsync(() -> orchestrator.read(survey), api), done, failed);
  }

  @Override
  public Optional<Desired.Snapshot> lastHeard() {
    return orchestrator.lastHeard();
  }

  @Override
  public void inspect(
      Survey survey,
      List<Inspector.Order> orders,
      List<Detached> detached,
      Consumer<Inspector.Result> done,
      Consumer<Throwable> failed) {
    call(
        pools.inspections(),
        () -> inspector.inspect(survey, orders, detached, new NamespaceCache(survey.table())),
        done,
        failed);
  }

  @Override
  public void findHolders(
      Survey survey,
      List<Sandbox> sandboxes,
      Consumer<Map<Mount, List<Holder>>> done,
      Consumer<Throwable> failed) {
    call(
        pools.searches(),
        () -> HolderFinder.of(sandboxes, survey, new NamespaceCache(surveyor.table())),
        done,
        failed);
  }

  @Override
  public void audit(Audit audit, Consumer<Audit.Result> done, Consumer<Throwable> failed) {
    call(
        pools.searches(),
        () ->
            audit
                .run(new NamespaceCache(audit.survey().table()))
                .plus(reporters.stream().flatMap(it -> it.symptoms().stream())),
        done,
        failed);
  }

  @Override
  public void inquire(
      Inquiry.Questions questions, Consumer<Inquiry> done, Consumer<Throwable> failed) {
    answer(
        CompletableFuture.supplyAsync(
            () -> {
              try {
                return orchestrator.inquire(questions);
              } catch (IOException unreachable) {
                throw new CompletionException(unreachable);
              }
            },
            inquiries),
        done,
        failed);
  }

  @Override
  public void save(List<Remembered> state, Runnable done, Consumer<Throwable> failed) {
    call(
        pools.store(),
        () -> {
          writable().save(state);
          return state;
        },
        saved -> done.run(),
        failed);
  }

  @Override
  public void journal(List<JournalEntry> entries, Consumer<Journal.Written> done) {
    write(pools.store(), () -> writable().journal().append(entries), done);
  }

  @Override
  public void journalMarkers(List<JournalEntry> entries, Consumer<Journal.Written> done) {
    write(
        pools.markers(),
        () -> writable().journal().appendUnsynced(entries),
        done.andThen(written -> syncJournal()));
  }

  private void syncJournal() {
    call(
        pools.store(),
        () -> {
          writable().journal().sync();
          return true;
        },
        synced -> {},
        failure -> LOG.warn("cannot sync the journal: {}", failure.getMessage()));
  }

  private void write(Workers pool, IoTask<Journal.Written> append, Consumer<Journal.Written> done) {
    call(
        pool,
        append,
        done,
        failure ->
            done.accept(
                new Journal.Written(
                    0, failure instanceof IOException io ? io : new IOException(failure))));
  }

  @Override
  public void forget(List<Detached> released, Runnable done, Consumer<Throwable> failed) {
    call(
        pools.store(),
        () -> {
          Detached.remove(writable().directory(), released);
          return released;
        },
        removed -> done.run(),
        failed);
  }

  @Override
  public void run(Attempt attempt, Runnable ended) {
    Step first = attempt.permit().steps().get(0);
    CompletableFuture<Attempt> work = pools.submit(attempt, () -> teardown.run(attempt));
    if (first instanceof Step.Kill) {
      kills = CompletableFuture.allOf(kills, work).exceptionally(failure -> null);
    }
    answer(
        work,
        same -> ended.run(),
        failure -> {
          attempt.record(
              new Outcome.Failed(first.action(), first.path(), Errno.EIO, String.valueOf(failure)));
          ended.run();
        });
  }

  @Override
  public void awaitRelease(String id, List<Holder> holders, List<HostPath> cgroups) {
    poller.await(id, holders, cgroups);
  }

  @Override
  public void awaitExit(String id, List<Integer> processes) {
    List<Holder> tasks =
        processes.stream()
            .map(pid -> new Holder(pid, "", HolderKind.TASK, HostPath.DOT, List.of()))
            .toList();
    poller.await(EXIT + id, tasks, List.of());
  }

  @Override
  public int hungCalls() {
    return pools.hungCalls();
  }

  private Store.Writable writable() {
    return (Store.Writable) store;
  }

  private <T> void call(
      Workers pool, IoTask<T> task, Consumer<T> done, Consumer<Throwable> failed) {
    answer(pool.submit(task).orTimeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS), done, failed);
  }

  private <T> void answer(
      CompletableFuture<T> future, Consumer<T> done, Consumer<Throwable> failed) {
    future.whenComplete(
        (result, failure) ->
            post(
                () -> {
                  if (failure == null) {
                    done.accept(result);
                  } else {
                    failed.accept(
                        failure instanceof CompletionException
                            ? requireNonNullElse(failure.getCause(), failure)
                            : failure);
                  }
                }));
  }

  private void post(Runnable task) {
    loop.execute(() -> turn(task));
  }

  private void turn(Runnable task) {
    lastTurn = System.nanoTime();
    try {
      task.run();
    } catch (RuntimeException | Error bug) {
      LOG.error("the controller has failed, and cannot go on", bug);
      controller.halt();
      crash.complete(bug);
    }
  }

  /** Brings what the watch and the poller say onto the controller's thread. */
  private final class Relay implements Listener {
    /** Null until the watch is asked for. Only the controller's thread touches it. */
    private @Nullable Listener listener;

    private void relay(Consumer<Listener> news) {
      post(() -> Optional.ofNullable(listener).ifPresent(news));
    }

    @Override
    public void mentioned(String id) {
      relay(it -> it.mentioned(id));
    }

    @Override
    public void changed() {
      relay(Listener::changed);
    }

    @Override
    public void mountTableChanged() {
      relay(Listener::mountTableChanged);
    }

    @Override
    public void released(String key, Set<Holder> holders) {
      if (key.startsWith(EXIT)) {
        exited(key.substring(EXIT.length()));
      } else {
        relay(it -> it.released(key, holders));
      }
    }

    @Override
    public void exited(String id) {
      relay(it -> it.exited(id));
    }

    @Override
    public void ends(String id) {
      relay(it -> it.ends(id));
    }
  }
}
