package io.sandsweep.plugin;

import io.sandsweep.model.Report;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Table;
import java.io.IOException;
import java.time.Duration;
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
      "It shows what that is, and asks. The kubelet can still remove it."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep keep -n shop db-0",
      "  kubectl sandsweep keep -n shop db-0 --undo --yes"
    })
public final class KeepCommand implements Callable<Integer> {
  private record Kept(String id, String name, boolean kept, boolean callInFlight) {}

  private record Document(
      int version,
      String node,
      List<Report.SandboxView> plan,
      List<Kept> result,
      List<Unanswered> unanswered) {}

  @Parameters(paramLabel = "POD", description = "NAME, pod/NAME or NAMESPACE/NAME.")
  String pod = "";

  @Option(names = "--node", paramLabel = "NAME", description = "Default: wherever it is left.")
  @Nullable String node;

  @Option(names = "--undo", description = "Let it be torn down again; its timers start over.")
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
      var result = new ArrayList<Kept>();
      int exitCode = confirmation.exitCodeWithoutChange();
      if (confirmation.allows((undo ? "Stop keeping " : "Keep ") + target + "?")) {
        for (String id : found.ids()) {
          List<String> command =
              undo ? List.of("keep", "--undo", "--", id) : List.of("keep", "--", id);
          result.add(
              Changes.make(cluster, found.node(), Kept.class, command, Duration.ZERO).document());
        }
        exitCode = result.stream().anyMatch(Kept::callInFlight) ? Exit.SOMETHING_LEFT : Exit.DONE;
      }
      output.print(
          new Document(Output.VERSION, found.node(), found.sandboxes(), result, found.unanswered()),
          () -> result.forEach(kept -> printResult(kept, target, found.node())));
      return Unanswered.finish(found.unanswered(), exitCode);
    }
  }

  private void printPlan(PodOnNode found) {
    var table = new Table("NODE", "POD", "ID", "STANDING", "REASON");
    for (Report.SandboxView sandbox : found.sandboxes()) {
      table.row(found.node(), sandbox.name(), sandbox.id(), sandbox.standing(), sandbox.reason());
      table.note(
          undo
              ? "would be torn down once it is over, with its timers begun anew"
              : "would be left alone, and no longer be reported as stuck");
    }
    table.print();
  }

  private void printResult(Kept kept, Target target, String where) {
    if (!kept.kept) {
      Output.line(target.qualified() + " is not kept.");
      return;
    }
    Output.line(target.qualified() + " is kept. sandsweep begins nothing on it until:");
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
    if (kept.callInFlight) {
      Output.line("A call that it began earlier has not returned.");
    }
  }
}
