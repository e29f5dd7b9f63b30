package io.sandsweep.plugin.why;

import io.sandsweep.model.Report;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.plugin.cluster.ClusterStatus;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Show why a pod does not finish deleting, and the next command to run. It changes nothing.",
      "It also takes a claim, a node, a namespace or a workload. For a pod that waits on Multi-Attach, it follows the volume to the old node."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep why -n shop db-0",
      "  kubectl sandsweep why -n shop pvc/data-db-0",
      "  kubectl sandsweep why namespace/shop",
      "  kubectl sandsweep why node/node-1 -o json"
    })
public final class WhyCommand implements Callable<Integer> {
  private record OnNode(
      String node, List<Report.SandboxView> sandboxes, List<Report.FindingView> findings) {}

  private record Document(
      int version,
      boolean stuck,
      Workloads.@Nullable Pod pod,
      Workloads.@Nullable Owner owner,
      List<Workloads.Pod> deletedPods,
      List<Workloads.PersistentVolume> volumes,
      List<Workloads.Attachment> attachments,
      List<OnNode> nodes,
      List<ClusterStatus.Open> events,
      List<NextStep> next,
      List<String> unread,
      List<Unanswered> unanswered) {}

  @Parameters(
      paramLabel = "TARGET",
      description =
          "POD, NAMESPACE/POD, or KIND/NAME. The kinds are pod, pvc, pv, node, namespace, deployment, statefulset, daemonset, replicaset and job.")
  String target = "";

  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    Chain chain;
    try (Cluster cluster = options.connect()) {
      chain = new Inquiry(cluster, Target.parse(target, cluster.namespace())).follow();
    }
    Optional<NextStep> next = NextStep.after(chain, options);
    output.print(document(chain, next), new ChainPrinter(chain, next, output.isWide())::print);
    chain.unread().forEach(Output::warn);
    UnansweredPrinter.warn(chain.replies().unanswered());
    if (!chain.events().isEmpty()) {
      Output.warn("this answer comes from sandsweep's events, which can be a few minutes old");
    }
    if (!chain.isKnown()) {
      return Exit.CANNOT_KNOW;
    }
    return chain.isStuck() ? Exit.SOMETHING_LEFT : Exit.DONE;
  }

  private static Document document(Chain chain, Optional<NextStep> next) {
    return new Document(
        Output.VERSION,
        chain.isStuck(),
        chain.pod(),
        chain.owner(),
        chain.deletedPods(),
        chain.volumes(),
        chain.attachments(),
        chain.relevant().stream()
            .map(it -> new OnNode(it.node(), it.document().sandboxes(), it.document().findings()))
            .toList(),
        chain.events(),
        next.stream().toList(),
        chain.unread(),
        chain.replies().unanswered());
  }
}
