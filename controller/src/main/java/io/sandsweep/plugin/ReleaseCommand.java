package io.sandsweep.plugin;

import io.sandsweep.model.Reason;
import io.sandsweep.model.ReleaseResult;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.ReleasePrinter;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.plugin.remote.Changes;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Confirmation;
import io.sandsweep.plugin.remote.NodeReports;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Target;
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
      "Have the CSI driver unstage a volume that the kubelet has forgotten.",
      "It checks that nothing uses the volume, shows the plan, and asks first. Cordon the node before."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep release -n shop pvc/data-db-0",
      "  kubectl sandsweep release --node node-1 vol-0a1b2c3d --dry-run"
    })
public final class ReleaseCommand implements Callable<Integer> {
  /** Longer than the node waits for a driver. */
  private static final Duration DRIVER_CALL = Duration.ofMinutes(3);

  /** {@code result} is absent unless the plan was carried out. */
  private record Document(
      int version,
      String node,
      ReleaseResult plan,
      @Nullable ReleaseResult result,
      List<Unanswered> unanswered) {}

  /**
   * The volume, by three of its names.
   *
   * @param label for people
   * @param handle what a finding has
   * @param onNode what the node's own command takes
   */
  private record Staged(String label, String handle, String onNode) {}

  private record Place(String node, List<Unanswered> unanswered) {}

  @Parameters(
      paramLabel = "VOLUME",
      description = "pvc/NAME, pv/NAME, or the CSI volume's handle or staging path.")
  String volume = "";

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description =
          "The volume's node. By default, it is the one that reports OrphanedStaging for it.")
  @Nullable String node;

  @Mixin Confirmation confirmation;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    confirmation.check(output);
    try (Cluster cluster = options.connect()) {
      Staged staged = resolve(cluster);
      return release(cluster, staged, find(cluster, staged));
    }
  }

  private Staged resolve(Cluster cluster) throws IOException {
    if (!volume.matches("(pvc?|persistentvolume(claim)?s?)/.*")) {
      return new Staged("volume " + volume, volume, volume);
    }
    Target target = Target.parse(volume, cluster.namespace());
    Workloads.PersistentVolume found = target.volume(cluster.workloads());
    if (!found.isCsi()) {
      throw new Exit.Failure(Exit.USAGE, found.name() + " is not a CSI volume");
    }
    return new Staged(target + " (" + found.handle() + ")", found.handle(), found.uniqueName());
  }

  private int release(Cluster cluster, Staged staged, Place place) throws IOException {
    Reply<ReleaseResult> plan =
        cluster
            .ask(
                List.of(place.node),
                ReleaseResult.class,
                List.of("release", "--dry-run", "--", staged.onNode))
            .only();
    show(plan, staged);
    int exitCode = plan.exitCode();
    ReleaseResult result = null;
    if (plan.document().result() == ReleaseResult.State.POSSIBLE) {
      exitCode = confirmation.exitCodeWithoutChange();
      if (confirmation.allows("Unstage it?")) {
        List<String> command = List.of("release", "--mode=clean", "--", staged.onNode);
        Reply<ReleaseResult> done =
            Changes.make(
                cluster,
                place.node,
                new Cluster.Request<>(ReleaseResult.class, command, DRIVER_CALL, line -> {}));
        show(done, staged);
        result = done.document();
        exitCode = done.exitCode();
      }
    }
    output.print(
        new Document(Output.VERSION, place.node, plan.document(), result, place.unanswered),
        () -> {});
    return UnansweredPrinter.finish(place.unanswered, exitCode);
  }

  /** The API cannot say where: a forgotten volume is in no Node's volumesInUse. */
  private Place find(Cluster cluster, Staged staged) throws IOException {
    if (node != null) {
      cluster.requireNode(node);
      return new Place(node, List.of());
    }
    Replies<Report> replies =
        new NodeReports(cluster).fromAll(new ReportFilter(List.of(), List.of(staged.handle)));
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
            + " "
            + staged.label
            + " as staged and unused; choose a node with --node");
  }

  private void show(Reply<ReleaseResult> reply, Staged staged) {
    if (output.isJson()) {
      return;
    }
    ReleasePrinter.print(
        reply.document(),
        "On " + reply.node() + ", " + staged.label,
        options.kubectl("sandsweep", "why", "node/" + reply.node()));
    if (reply.document().result() == ReleaseResult.State.RELEASED) {
      Output.line("If you cordoned the node for this:");
      Output.line("  $ " + options.kubectl("uncordon", reply.node()));
    }
  }
}
