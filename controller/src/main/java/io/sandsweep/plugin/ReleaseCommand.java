package io.sandsweep.plugin;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.NodeReports;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Have its CSI driver unstage a claim's volume on the node whose kubelet has forgotten it.",
      "It makes every check, shows the plan, and asks. The node must be cordoned."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep release -n shop pvc/data-db-0",
      "  kubectl sandsweep release pv/pvc-3f9a --node node-1 --dry-run"
    })
public final class ReleaseCommand implements Callable<Integer> {
  /** Longer than the node waits for a driver. */
  private static final Duration DRIVER_CALL = Duration.ofMinutes(3);

  private record Outcome(
      String driver, String handle, String path, String result, List<String> reasons) {}

  /** {@code result} is absent unless the plan was carried out. */
  private record Document(
      int version,
      String node,
      Outcome plan,
      @Nullable Outcome result,
      List<Unanswered> unanswered) {}

  private record Place(String node, List<Unanswered> unanswered) {}

  @Parameters(paramLabel = "pvc/NAME", description = "Or pv/NAME, if the claim is gone.")
  String claim = "";

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Default: the one that reports it as OrphanedStaging.")
  @Nullable String node;

  @Mixin Confirmation confirmation;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    confirmation.check(output);
    try (Cluster cluster = options.connect()) {
      Target target = Target.parse(claim, cluster.namespace());
      if (target.kind() != Target.Kind.CLAIM && target.kind() != Target.Kind.VOLUME) {
        throw new Exit.Failure(Exit.USAGE, "name a claim as pvc/NAME, or a volume as pv/NAME");
      }
      Workloads.PersistentVolume volume = target.volume(new Workloads(cluster.reader()));
      if (!volume.isCsi()) {
        throw new Exit.Failure(Exit.USAGE, volume.name() + " is not a CSI volume");
      }
      return release(cluster, target, volume.uniqueName(), find(cluster, target, volume));
    }
  }

  private int release(Cluster cluster, Target target, String volume, Place place)
      throws IOException {
    Reply<Outcome> plan =
        cluster
            .ask(List.of(place.node), Outcome.class, List.of("release", "--dry-run", "--", volume))
            .only();
    show(plan, target);
    int exitCode = plan.exitCode();
    Outcome result = null;
    if (plan.document().result.equals("possible")) {
      exitCode = confirmation.exitCodeWithoutChange();
      if (confirmation.allows("Unstage it?")) {
        List<String> command = List.of("release", "--mode=clean", "--", volume);
        Reply<Outcome> done =
            Changes.make(cluster, place.node, Outcome.class, command, DRIVER_CALL);
        show(done, target);
        result = done.document();
        exitCode = done.exitCode();
      }
    }
    output.print(
        new Document(Output.VERSION, place.node, plan.document(), result, place.unanswered),
        () -> {});
    return Unanswered.finish(place.unanswered, exitCode);
  }

  /** The API cannot say where: a forgotten volume is in no Node's volumesInUse. */
  private Place find(Cluster cluster, Target target, Workloads.PersistentVolume volume)
      throws IOException {
    if (node != null) {
      cluster.requireNode(Target.requireName(node));
      return new Place(node, List.of());
    }
    Replies<Report> replies =
        new NodeReports(cluster).fromAll(new ReportFilter(List.of(), List.of(volume.key())));
    List<String> nodes =
        replies.answered().stream()
            .filter(
                reply ->
                    reply.document().findings().stream()
                        .anyMatch(it -> it.kind().equals(Reason.ORPHANED_STAGING.label())))
            .map(Reply::node)
            .toList();
    if (nodes.size() == 1) {
      return new Place(nodes.get(0), replies.unanswered());
    }
    throw new Exit.Failure(
        replies.finish(Exit.USAGE),
        (nodes.isEmpty() ? "no node reports" : String.join(" and ", nodes) + " each report")
            + " the volume of "
            + target
            + " as staged and unused; choose a node with --node");
  }

  private void show(Reply<Outcome> reply, Target target) {
    if (output.isJson()) {
      return;
    }
    Outcome outcome = reply.document();
    String sentence =
        switch (outcome.result) {
          case "possible" -> "would be unstaged from " + outcome.path + ".";
          case "released" -> "is unstaged.";
          case "refused" -> "is left alone:";
          case "failed" -> "is not released:";
          case "contested" ->
              "may have been wanted while its driver unstaged it. A pod that got it meanwhile may write to the node's own disk: look for VolumeNotStaged in "
                  + options.kubectl("sandsweep", "why", "node/" + reply.node());
          default -> "cannot be judged:";
        };
    Output.line("On %s, %s (%s) %s".formatted(reply.node(), target, outcome.handle, sentence));
    outcome.reasons.forEach(reason -> Output.line("  " + reason));
    if (outcome.result.equals("released")) {
      Output.line("If you cordoned the node for this:");
      Output.line("  $ " + options.kubectl("uncordon", reply.node()));
    }
  }
}
