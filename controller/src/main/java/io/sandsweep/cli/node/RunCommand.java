package io.sandsweep.cli.node;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.thread.LookupProbe;
import io.sandsweep.reconcile.EffectRunner;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.records.RecordKeeper;
import io.sandsweep.report.Endpoints;
import io.sandsweep.report.LogReporter;
import io.sandsweep.report.Logging;
import io.sandsweep.report.Metrics;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.store.ControllerOptions;
import io.sandsweep.store.ControllerRetention;
import io.sandsweep.store.OpenEventsFile;
import io.sandsweep.store.Remembered;
import io.sandsweep.store.StateLock;
import io.sandsweep.store.Store;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Version;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description =
        "Run the agent, which watches this node and finishes stuck teardowns. It stops on SIGTERM.",
    footer = {
      "",
      "Examples:",
      "  sandsweep run --mode observe",
      "  sandsweep run --config /etc/sandsweep/config.yaml"
    })
public final class RunCommand implements Callable<Integer> {
  static final Duration DEFAULT_GRACE = Duration.ofMinutes(3);

  private static final int DEFAULT_PORT = 9847;
  private static final Duration LOCK_POLL = Duration.ofMillis(250);
  private static final Duration LOCK_CHECK = Duration.ofSeconds(2);
  private static final Duration SAVE_PATIENCE = Duration.ofSeconds(2);

  @Mixin NodeOptions options;

  // The probes and the shutdown hook read these from their own threads.
  private volatile @Nullable EffectRunner controller;
  private volatile @Nullable RecordKeeper records;
  private volatile @Nullable Endpoints endpoints;
  private volatile @Nullable StateLock lock;
  private volatile List<Reporter> reporters = List.of();
  private volatile int exitCode = Exit.DONE;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Logging.start(options.logFormat, true);
    Runtime.getRuntime().addShutdownHook(new Thread(this::shutDown, "shutdown"));
    ThisNode node;
    try {
      node = start();
    } finally {
      if (controller == null) {
        Logging.flush();
      }
    }
    node.host().call(this::awaitLossOfLock);
    exitCode = Exit.CANNOT_KNOW;
    log()
        .error(
            "the state directory {} was removed. sandsweep exits now, and makes it anew when it is restarted",
            options.stateDir);
    saveToANewDirectory(node);
    Logging.flush();
    return exitCode;
  }

  private void exitAfterACrash() {
    exitCode = Exit.CANNOT_KNOW;
    shutDown();
  }

  private boolean awaitLossOfLock() {
    for (StateLock held = requireNonNull(lock); ; LockSupport.parkNanos(LOCK_CHECK.toNanos())) {
      try {
        if (!held.isInPlace()) {
          return true;
        }
      } catch (IOException unreadable) {
        // The next write meets the same error, and reports it.
      }
    }
  }

  /** Only memory now knows which directories were mount points, and which ids were static pods'. */
  private void saveToANewDirectory(ThisNode node) {
    EffectRunner running = requireNonNull(controller);
    stop(running);
    try {
      Directory state = node.stateDirectory();
      if (node.tryLock(state, "run").isPresent()
          && node.store(state) instanceof Store.Writable store) {
        List<Remembered> remembered = running.remembered().join();
        node.host()
            .call(
                () -> {
                  store.save(remembered);
                  return store;
                });
      }
    } catch (IOException failure) {
      log().error("the state that an earlier agent saved is lost: {}", failure.getMessage());
    }
  }

  private ThisNode start() throws IOException, InterruptedException {
    var loading = Threads.meanwhile(() -> new Metrics(Version.NUMBER));
    ThisNode node = ThisNode.openToChange(options);
    Layout layout = node.wholeLayout();
    Orchestrator orchestrator = node.connect(layout);
    Metrics metrics = loading.join();
    Directory state = node.stateDirectory();
    acquireLock(node, state, metrics);
    Store store = node.store(state);
    saveOptions(node, store);
    orchestrator.readings(node.host()).forEach(metrics::register);
    listen(metrics);

    Settings settings = options.settings(DEFAULT_GRACE, false, Settings.Role.CONTROLLER);
    KeptLogs keptLogs = KeptLogs.start(node, orchestrator, store);
    var health = new HealthReporter(options, this::isReady, keptLogs);
    var keeper = new RecordKeeper(orchestrator, node.host(), store, metrics::recorded);
    records = keeper;
    reporters =
        Stream.concat(
                Stream.of(metrics, health, new LogReporter(layout.platform()), keeper, keptLogs),
                orchestrator
                    .reporters(metrics, new OpenEventsFile(state), settings.stuckAfter())
                    .stream())
            .toList();

    var started = new EffectRunner(orchestrator, node.host(), store, settings, reporters);
    String scope = node.scope(layout);
    try {
      ControlSocket.serve(
          node.host(),
          state,
          scope,
          List.of(
              CleanOrder.carriedOutBy(started),
              CurrentReport.from(started),
              health.handler(),
              PlanCommand.QUESTION.answeredBy(keeper::plan),
              HoldersCommand.QUESTION.answeredBy(keeper::holders)));
    } catch (IOException failure) {
      log()
          .warn(
              "cannot open the control socket, so commands such as clean cannot reach this agent: {}",
              failure.getMessage());
    }
    log()
        .info(
            "sandsweep {} is watching {}, in {} mode", Version.NUMBER, scope, options.mode.label());
    node.warnIfNoCgroups(log()::warn);
    controller = started;
    // Not on the loop's thread, which the shutdown needs for saving the state.
    started.whenCrashed(() -> new Thread(this::exitAfterACrash, "exit").start());
    Duration delay =
        Duration.ofMillis((long) (Math.random() * (double) options.startJitter.toMillis()));
    if (!delay.isZero()) {
      log()
          .info(
              "waiting {} before the first request, as --start-jitter asks",
              Durations.format(delay));
    }
    started.start(delay);
    return node;
  }

  private void saveOptions(ThisNode node, Store store) {
    if (store instanceof Store.Writable writable) {
      try {
        node.host()
            .call(
                () -> {
                  ControllerRetention.save(writable.directory(), options.retention);
                  ControllerOptions.save(writable.directory(), options.leadingToTheOrchestrator());
                  return writable;
                });
      } catch (IOException failure) {
        log()
            .warn(
                "cannot save this agent's options, so give --retention and --orchestrator to other commands too: {}",
                failure.getMessage());
      }
    }
  }

  private void acquireLock(ThisNode node, Directory state, Metrics metrics)
      throws IOException, InterruptedException {
    lock = node.tryLock(state, "run").orElse(null);
    if (lock != null) {
      return;
    }
    log()
        .warn(
            "waiting for {}, which holds the lock in {}",
            node.host().call(() -> StateLock.holder(state)),
            state.path());
    try {
      // A controller that waits for the lock is alive, so its liveness probe must succeed.
      listen(metrics);
    } catch (IOException taken) {
      // The port is probably held by the controller that has the lock, which frees both together.
    }
    while (lock == null) {
      Thread.sleep(LOCK_POLL.toMillis());
      lock = node.tryLock(state, "run").orElse(null);
    }
  }

  private void listen(Metrics metrics) throws IOException {
    if (endpoints != null) {
      return;
    }
    InetSocketAddress asked =
        requireNonNullElse(options.listen, new InetSocketAddress(DEFAULT_PORT));
    String host = asked.getHostString();
    try {
      InetSocketAddress address =
          asked.isUnresolved() ? new InetSocketAddress(host, asked.getPort()) : asked;
      Endpoints started = Endpoints.start(address, metrics::scrape, this::isAlive, this::isReady);
      endpoints = started;
      log().info("listening on {}:{}", host, started.address().getPort());
    } catch (IOException failure) {
      throw new IOException(
          "--listen: cannot listen on "
              + host
              + ":"
              + asked.getPort()
              + ": "
              + failure.getMessage(),
          failure);
    }
  }

  private boolean isAlive() {
    EffectRunner running = controller;
    return running == null || running.isAlive();
  }

  private boolean isReady() {
    EffectRunner running = controller;
    return running != null && running.isReady() && reporters.stream().allMatch(Reporter::isHeard);
  }

  /** A worker in a hung call can outlive this process, and would keep its port and its lock. */
  private void shutDown() {
    log().info("stopping");
    Optional.ofNullable(endpoints).ifPresent(Endpoints::close);
    Optional.ofNullable(controller).ifPresent(RunCommand::stop);
    Optional.ofNullable(records).map(RecordKeeper::save).ifPresent(RunCommand::awaitBriefly);
    Optional.ofNullable(lock).ifPresent(StateLock::close);
    Logging.flush();
    Runtime.getRuntime().halt(exitCode);
  }

  static void stop(EffectRunner controller) {
    awaitBriefly(controller.stop());
    LookupProbe.killAll();
  }

  private static void awaitBriefly(CompletableFuture<?> saving) {
    saving.completeOnTimeout(null, SAVE_PATIENCE.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  /** Not a constant: this class is loaded for {@code --help} too, which needs no log. */
  private static Logger log() {
    return LoggerFactory.getLogger(RunCommand.class);
  }
}
