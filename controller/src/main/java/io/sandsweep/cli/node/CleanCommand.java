package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Report;
import io.sandsweep.model.print.ReportPrinter;
import io.sandsweep.reconcile.EffectRunner;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.report.Logging;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.store.StateLock;
import io.sandsweep.store.Store;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Finish the teardowns that are left. It waits for --grace, and retries until --timeout.",
      "If a controller runs on this node, it does the work."
    },
    footer = {
      "",
      "Examples:",
      "  sandsweep clean --dry-run",
      "  sandsweep clean --grace 0s --timeout 5m",
      "  sandsweep clean --now shop/db-0"
    })
public final class CleanCommand implements Callable<Integer> {
  private static final Duration DEFAULT_GRACE = Duration.ofSeconds(10);
  private static final Duration LOCK_POLL = Duration.ofMillis(200);

  /** A controller that has only just taken the lock needs a moment to listen. */
  private static final Duration SHORTEST_LOCK_WAIT = Duration.ofSeconds(5);

  @Parameters(
      paramLabel = "ID",
      description =
          "Only these, by id or namespace/name. Naming one lifts the guards for a static pod, an in-tree volume and a CSI volume's record.")
  List<String> ids = new ArrayList<>();

  @Option(names = "--dry-run", description = "Print the plan, and change nothing.")
  boolean dryRun;

  @Option(
      names = "--now",
      description =
          "With ids: do not wait for the grace, the retention or --escalate-after. It allows no step by itself.")
  boolean now;

  @Option(
      names = "--keep-guards",
      description = "Do not take an id as your word that a guard may be lifted.")
  boolean keepGuards;

  @Option(
      names = "--progress",
      description = "Print a line on standard error whenever the progress changes.")
  boolean printsProgress;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "How long to keep trying. Default: 1m.")
  Duration timeout = Duration.ofMinutes(1);

  @Mixin Output output;
  @Mixin NodeOptions options;

  private volatile Supplier<String> progress = () -> "";

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (now && ids.isEmpty()) {
      throw new Exit.Failure(Exit.USAGE, "--now needs the ids of the sandboxes to hurry");
    }
    Settings settings = options.settings(DEFAULT_GRACE, now, Settings.Role.ON_REQUEST);
    var selection = new Selection(Set.copyOf(SandboxNames.toIds(options, ids)), keepGuards);
    if (dryRun) {
      return preview(settings, selection);
    }
    if (options.mode == Mode.OBSERVE) {
      return onlyObserve(settings, selection, "the mode is observe, so nothing was changed");
    }

    Logging.start(options.logFormat, false);
    ThisNode node = ThisNode.openToChange(options);
    Report report;
    try (var shown =
        printsProgress
            ? Progress.inLines(Progress.MARK, () -> progress.get())
            : new Progress(() -> progress.get())) {
      report = clean(node, node.withControllersRetention(settings), selection);
    } catch (Request.OnlyObservingException label) {
      return onlyObserve(settings, selection, label.getMessage() + ", so clean has stopped");
    } finally {
      Logging.flush();
    }
    node.warnIfNoCgroups(Output::warn);
    return new ReportPrinter(report, false).print(output);
  }

  private int preview(Settings settings, Selection selection) throws IOException {
    return new ReportPrinter(ScanCommand.scan(options, settings, selection), true).print(output);
  }

  private int onlyObserve(Settings settings, Selection selection, String why) throws IOException {
    int exitCode = preview(settings, selection);
    Output.warn(why + "; add --mode clean");
    return exitCode;
  }

  private Set<Request.Brake> overriddenBrakes() {
    Set<Request.Brake> brakes = EnumSet.noneOf(Request.Brake.class);
    if (options.isOnCommandLine("--mode")) {
      brakes.add(Request.Brake.MODE_LABEL);
    }
    if (options.isOnCommandLine("--retention")) {
      brakes.add(Request.Brake.RETENTION);
    }
    return brakes;
  }

  private Report clean(ThisNode node, Settings settings, Selection selection)
      throws IOException, InterruptedException {
    Layout layout = node.wholeLayout();
    Orchestrator orchestrator = node.connect(layout);
    Directory state = node.stateDirectory();
    String scope = node.scope(layout);
    long began = System.nanoTime();
    long deadline = began + Collections.max(List.of(timeout, SHORTEST_LOCK_WAIT)).toNanos();
    while (true) {
      Duration left =
          Collections.max(List.of(Duration.ZERO, timeout.minusNanos(System.nanoTime() - began)));
      Policy policy = settings.policy();
      var order =
          new CleanOrder(
              selection,
              policy.grace(),
              policy.retention(),
              policy.skipTimers(),
              policy.allowance(),
              overriddenBrakes(),
              left);

      Optional<StateLock> lock = node.tryLock(state, "clean");
      if (lock.isPresent()) {
        Store store = node.store(state);
        // A thread in a hung call can outlive this process, and would keep its lock.
        try (StateLock held = lock.get()) {
          return alone(
              new EffectRunner(orchestrator, node.host(), store, settings, List.of()),
              order.request());
        }
      }
      Optional<SocketChannel> listening = node.host().call(() -> ControlSocket.connect(state));
      if (listening.isPresent()) {
        return order.handTo(listening.get(), scope, text -> progress = () -> text);
      }
      String holder = node.host().call(() -> StateLock.holder(state));
      if (System.nanoTime() - deadline > 0) {
        throw new Exit.Failure(
            Exit.CANNOT_KNOW,
            holder + " holds the lock in " + state.path() + ", and takes no requests");
      }
      progress = () -> "waiting for " + holder;
      Thread.sleep(LOCK_POLL.toMillis());
    }
  }

  private Report alone(EffectRunner controller, Request request) {
    progress = request::progress;
    controller.submit(request);
    controller.start(Duration.ZERO);

    try {
      return request.result().join();
    } catch (CompletionException refused) {
      throw refused.getCause() instanceof Request.OnlyObservingException label
          ? label
          : CleanOrder.failureOf(refused.getCause());
    } finally {
      RunCommand.stop(controller);
    }
  }
}
