package io.sandsweep.plugin.why;

import io.sandsweep.model.Report;
import io.sandsweep.orchestrator.kubernetes.agents.Workloads;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Follow a pod, a claim or a node to what holds it up, and give the next command.",
      "For a pod that waits on Multi-Attach, it follows the volume to the old node. Changes nothing."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep why -n shop db-0",
      "  kubectl sandsweep why -n shop pvc/data-db-0",
      "  kubectl sandsweep why node/node-1 -o json"
    })
public final class WhyCommand implements Callable<Integer> {
  private record OnNode(
      String node, List<Report.SandboxView> sandboxes, List<Report.FindingView> findings) {}

  private record Document(
      int version,
      boolean stuck,
      Workloads.@Nullable Pod pod,
      List<Workloads.PersistentVolume> volumes,
      List<Workloads.Attachment> attachments,
      List<OnNode> nodes,
      List<NextSteps.Step> next,
      List<String> unread,
      List<Unanswered> unanswered) {}

  @Parameters(
      paramLabel = "TARGET",
      description = "POD, NAMESPACE/POD, pvc/NAME, pv/NAME or node/NAME.")
  String target = "";

  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    Chain chain;
    try (Cluster cluster = options.connect()) {
      chain = new Inquiry(cluster, Target.parse(target, cluster.namespace())).follow();
    }
    List<NextSteps.Step> next = new NextSteps(chain, options).list();
    output.print(document(chain, next), new ChainPrinter(chain, next)::print);
    chain.unread().forEach(Output::warn);
    Unanswered.warn(chain.replies().unanswered());
    if (!chain.isKnown()) {
      return Exit.CANNOT_KNOW;
    }
    return chain.isStuck() ? Exit.SOMETHING_LEFT : Exit.DONE;
  }

  private static Document document(Chain chain, List<NextSteps.Step> next) {
    return new Document(
        Output.VERSION,
        chain.isStuck(),
        chain.pod(),
        chain.volumes(),
        chain.attachments(),
        chain.relevant().stream()
            .map(it -> new OnNode(it.node(), it.document().sandboxes(), it.document().findings()))
            .toList(),
        next,
        chain.unread(),
        chain.replies().unanswered());
  }
}
