package io.sandsweep.plugin;

import io.sandsweep.model.bundle.Bundle;
import io.sandsweep.model.print.BundlePrinter;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.PodOnNode;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.console.ArchiveOutput;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Write an archive for a vendor: what to change, and the evidence from one pod. It contains no secret, environment or file content.",
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep bundle -n shop db-0",
      "  kubectl sandsweep bundle -n shop db-0 --node node-1 --file db-0.tar.gz"
    })
public final class ClusterBundleCommand implements Callable<Integer> {
  @Parameters(paramLabel = "POD", description = "The pod, as NAME, pod/NAME or NAMESPACE/NAME.")
  String pod = "";

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description =
          "The pod's node. By default, every node is searched. Give it if the pod has been removed.")
  @Nullable String node;

  @Mixin ArchiveOutput destination;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    try (Cluster cluster = options.connect()) {
      Target target = Target.pod(pod, cluster.namespace());
      PodOnNode found;
      if (node == null) {
        found = PodOnNode.find(cluster, target, null, it -> !it.isWanted());
      } else {
        cluster.requireNode(node);
        found = new PodOnNode(node, List.of(), List.of());
      }
      // The archive is made here, from the fields of a bundle, so a node can add no file to it.
      Bundle bundle =
          cluster
              .ask(List.of(found.node()), Bundle.class, List.of("bundle", "--", target.qualified()))
              .only()
              .document();
      return UnansweredPrinter.finish(
          found.unanswered(), BundlePrinter.deliver(bundle, destination, output));
    }
  }
}
