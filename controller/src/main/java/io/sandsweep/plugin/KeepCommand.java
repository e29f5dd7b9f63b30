package io.sandsweep.plugin;

import io.sandsweep.model.KeepResult;
import io.sandsweep.model.Report;
import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.plugin.remote.Changes;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Confirmation;
import io.sandsweep.plugin.remote.PodOnNode;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Make sandsweep leave what is left of a pod alone, so that it can be examined.",
      "It shows what is left, and asks first. The kubelet can still remove the pod."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep keep -n shop db-0",
      "  kubectl sandsweep keep -n shop db-0 --undo --yes"
    })
public final class KeepCommand implements Callable<Integer> {

  private record Document(
      int version,
      String node,
      List<Report.SandboxView> plan,
      List<KeepResult> result,
      List<Unanswered> unanswered) {}

  @Parameters(paramLabel = "POD", description = "The pod, as NAME, pod/NAME or NAMESPACE/NAME.")
  String pod = "";

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "The pod's node. By default, every node is searched.")
  @Nullable String node;

  @Option(
      names = "--undo",
      description = "Let sandsweep tear the pod down again. Its timers start over.")
  boolean undo;

  @Mixin Confirmation confirmation;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    confirmation.check(output);
    try (Cluster cluster = options.connect()) {
      Target target = Target.pod(pod, cluster.namespace());
      PodOnNode found =
          PodOnNode.find(cluster, target, node, it -> it.kept() || (!undo && !it.isWanted()));
      if (!output.isJson()) {
        printPlan(found);
      }
      var result = new ArrayList<KeepResult>();
      int exitCode = confirmation.exitCodeWithoutChange();
      if (confirmation.allows((undo ? "Stop keeping " : "Keep ") + target + "?")) {
        for (String id : found.ids()) {
          List<String> command =
              undo ? List.of("keep", "--undo", "--", id) : List.of("keep", "--", id);
          result.add(
              Changes.make(cluster, found.node(), new Cluster.Request<>(KeepResult.class, command))
                  .document());
        }
        exitCode =
            result.stream().anyMatch(KeepResult::callInFlight) ? Exit.SOMETHING_LEFT : Exit.DONE;
      }
      output.print(
          new Document(Output.VERSION, found.node(), found.sandboxes(), result, found.unanswered()),
          () -> result.forEach(kept -> printResult(kept, target, found.node())));
      return UnansweredPrinter.finish(found.unanswered(), exitCode);
    }
  }

  private void printPlan(PodOnNode found) {
    var table = new Table("NODE", "POD", "UID", "STATE");
    for (Report.SandboxView sandbox : found.sandboxes()) {
      table.row(found.node(), sandbox.name(), sandbox.id(), sandbox.reason());
      table.note(
          undo
              ? "sandsweep would tear it down again once it has stopped. Its timers would start over."
              : "sandsweep would leave it alone.");
    }
    table.print();
  }

  private void printResult(KeepResult kept, Target target, String where) {
    if (!kept.kept()) {
      Output.line(target.qualified() + " is not kept.");
      return;
    }
    Output.line(target.qualified() + " is kept. sandsweep leaves it alone until you run:");
    Output.line(
        "  $ "
            + options.kubectl(
                "sandsweep",
                "keep",
                "--undo",
                "-n",
                target.namespace(),
                target.name(),
                "--node",
                where));
    if (kept.callInFlight()) {
      Output.line("A step that sandsweep began earlier has not ended yet.");
    }
  }
}
