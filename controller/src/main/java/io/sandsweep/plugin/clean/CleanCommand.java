package io.sandsweep.plugin.clean;

import static java.util.stream.Collectors.joining;

import io.sandsweep.model.Guard;
import io.sandsweep.model.Report;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.Changes;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Confirmation;
import io.sandsweep.plugin.remote.PodOnNode;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Finish one pod's teardown now, also on a node that is in observe mode.",
      "It shows the plan and asks first. It returns when the pod has gone, or says what still blocks it."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep clean -n shop db-0",
      "  kubectl sandsweep clean shop/db-0 --node node-1 --yes --evict"
    })
public final class CleanCommand implements Callable<Integer> {
  /** A pod's author chooses its grace period. */
  private static final Duration LONGEST_EVICTION = Duration.ofMinutes(10);

  /**
   * The command's JSON.
   *
   * @param guards those that hold unless they are lifted
   * @param evictable the holders' pods that are safe to restart
   * @param result absent unless the plan was carried out
   * @param departure absent unless it waited for the pod to leave the API
   */
  private record Document(
      int version,
      String node,
      Report plan,
      List<Guard> guards,
      List<String> evictable,
      @Nullable Report result,
      List<Evictions.Eviction> evictions,
      @Nullable Departure departure,
      List<Unanswered> unanswered) {}

  @Parameters(paramLabel = "POD", description = "The pod, as NAME, pod/NAME or NAMESPACE/NAME.")
  String pod = "";

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "The pod's node. By default, every node is searched.")
  @Nullable String node;

  @Option(
      names = "--evict",
      description =
          "Evict a holder's pod that is safe to restart, without asking. --yes alone evicts nothing.")
  boolean evict;

  @Option(
      names = "--lift-guards",
      description = "Go past the guards that the plan names. The plan says what each one costs.")
  boolean liftGuards;

  @Option(
      names = "--now",
      description =
          "Skip the node's other timers too: the retention, and the wait before an allowed step that can hurt.")
  boolean now;

  @Option(
      names = "--allow",
      paramLabel = "STEPS",
      description =
          "The steps that can hurt and may be taken: lazy, force, kill, unpublish, or none. By default, those that the node allows.")
  @Nullable String allow;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description =
          "How long the node keeps trying. An evicted pod's grace period is added. Default: 1m.")
  Duration timeout = Duration.ofMinutes(1);

  @Option(
      names = "--wait",
      description = "With --wait=false, do not wait for the kubelet to finish the pod.")
  @Nullable Boolean waits;

  @Mixin Confirmation confirmation;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  private @Nullable Report result;
  private List<Evictions.Eviction> evicted = List.of();
  private @Nullable Departure departure;

  @Override
  public Integer call() throws IOException {
    confirmation.check(output);
    try (Cluster cluster = options.connect()) {
      Target target = Target.pod(pod, cluster.namespace());
      PodOnNode found = PodOnNode.find(cluster, target, node, sandbox -> !sandbox.isWanted());
      var printer = new CleanPrinter(target, found.node(), output);

      Report guarded = plan(cluster, found, false);
      List<Guard> guards =
          guarded.sandboxes().stream().flatMap(it -> it.guards().stream()).distinct().toList();
      // A guard that the plan did not name stays in any case.
      boolean lifts = liftGuards && !guards.isEmpty();
      Report plan = lifts ? plan(cluster, found, true) : guarded;
      List<Pod> evictable = Evictions.candidates(plan, found.node(), cluster.workloads());
      printer.plan(plan, guards, lifts);

      int exitCode;
      if (plan.sandboxes().stream().allMatch(it -> it.plan().isEmpty())) {
        exitCode = finish(cluster, target, found, plan, printer);
      } else {
        printer.evictable(evictable);
        exitCode = confirmation.exitCodeWithoutChange();
        if (confirmation.allows(
            "Tear down %s on %s%s?"
                .formatted(target, found.node(), allow == null ? "" : ", allowing " + allow))) {
          Report done = carryOut(cluster, found, lifts, choose(evictable));
          printer.done(done, evicted);
          exitCode = finish(cluster, target, found, done, printer);
        } else if (plan.anythingDue()) {
          exitCode = Exit.SOMETHING_LEFT;
        }
      }
      output.print(
          new Document(
              Output.VERSION,
              found.node(),
              plan,
              guards,
              evictable.stream().map(Pod::qualifiedName).toList(),
              result,
              evicted,
              departure,
              found.unanswered()),
          () -> {});
      return UnansweredPrinter.finish(found.unanswered(), exitCode);
    }
  }

  private Report plan(Cluster cluster, PodOnNode found, boolean lifts) throws IOException {
    return cluster
        .ask(List.of(found.node()), Report.class, command(found, lifts, "--dry-run"))
        .only()
        .document();
  }

  private List<Pod> choose(List<Pod> evictable) throws IOException {
    var chosen = new ArrayList<Pod>();
    for (Pod holder : evictable) {
      if (evict
          || confirmation.personAllows(
              "Evict pod " + holder.qualifiedName() + ", so that it lets go?")) {
        chosen.add(holder);
      } else {
        Output.warn(
            "pod "
                + holder.qualifiedName()
                + " is not evicted; that takes the answer y, or --evict");
      }
    }
    return chosen;
  }

  /**
   * The evictions begin once the node is at work, so that it unmounts before a holder's successor
   * takes hold.
   */
  private Report carryOut(Cluster cluster, PodOnNode found, boolean lifts, List<Pod> holders)
      throws IOException {
    long grace = holders.stream().mapToLong(Pod::gracePeriodSeconds).reduce(0, Math::max);
    Duration work = timeout.plusSeconds(Math.min(grace, LONGEST_EVICTION.toSeconds()));
    List<String> command =
        command(found, lifts, "--mode=clean", "--progress", "--timeout=" + work.toMillis() + "ms");
    var progress = new AtomicReference<>("starting");
    var evictions = new Evictions(cluster.api(), holders);
    Report done;
    try (evictions;
        var shown =
            Progress.anywhere(
                () ->
                    Stream.concat(
                            evictions.outcomes().stream().map(Evictions.Eviction::describe),
                            Stream.of(progress.get()))
                        .collect(joining("; ")))) {
      done =
          Changes.make(
                  cluster,
                  found.node(),
                  new Cluster.Request<>(
                      Report.class,
                      command,
                      work,
                      line -> {
                        progress.set(line);
                        evictions.begin();
                      }))
              .document();
    }
    evicted = evictions.outcomes();
    result = done;
    return done;
  }

  /** Says how things stand once the node has nothing more to try, and returns the exit code. */
  private int finish(
      Cluster cluster, Target target, PodOnNode found, Report report, CleanPrinter printer)
      throws IOException {
    if (!report.known()) {
      Output.warn(
          "sandsweep does nothing on %s, because it cannot tell which pods should run there: %s"
              .formatted(found.node(), report.unknown()));
      return Exit.CANNOT_KNOW;
    }
    if (report.anythingDue()) {
      printer.line(
          result == null
              ? "There is no step that sandsweep may take for " + target + "."
              : "The teardown of " + target + " is still blocked.");
      printer.blocked(report.findings(), report.sandboxes());
      return Exit.SOMETHING_LEFT;
    }
    Optional<Pod> deleted =
        !Boolean.FALSE.equals(waits) && !confirmation.isDryRun()
            ? cluster
                .workloads()
                .pod(target.namespace(), target.name())
                .filter(it -> it.deadline() != null && found.ids().contains(it.uid()))
            : Optional.empty();
    if (deleted.isEmpty()) {
      printer.finished(report);
      return Exit.DONE;
    }
    Output.flush();
    Departure outcome = Departure.await(cluster, deleted.get());
    departure = outcome;
    printer.line(
        outcome.gone()
            ? "Pod " + target.qualified() + " has gone."
            : "Pod " + target.qualified() + " is still Terminating.");
    printer.blocked(outcome.blocking(), List.of());
    return outcome.gone() ? Exit.DONE : Exit.SOMETHING_LEFT;
  }

  /** By id, so that a pod that takes the name after the plan was shown is not meant. */
  private List<String> command(PodOnNode found, boolean lifts, String... flags) {
    var words = new ArrayList<>(List.of("clean", "--grace=0s"));
    words.addAll(List.of(flags));
    if (!lifts) {
      words.add("--keep-guards");
    }
    if (now) {
      words.add("--now");
    }
    if (allow != null) {
      words.add("--allow=" + allow);
    }
    words.add("--");
    words.addAll(found.ids());
    return words;
  }
}
