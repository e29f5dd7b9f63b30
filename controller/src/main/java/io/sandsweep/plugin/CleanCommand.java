package io.sandsweep.plugin;

import io.sandsweep.model.Report;
import io.sandsweep.model.print.ReportPrinter;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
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
      "Finish one pod's teardown, also on a node that only observes.",
      "It shows the plan, and asks. It skips no guard."
    },
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep clean -n shop db-0",
      "  kubectl sandsweep clean shop/db-0 --node node-1 --now --yes"
    })
public final class CleanCommand implements Callable<Integer> {
  /** {@code result} is absent unless the plan was carried out. */
  private record Document(
      int version,
      String node,
      Report plan,
      @Nullable Report result,
      List<Unanswered> unanswered) {}

  @Parameters(paramLabel = "POD", description = "NAME, pod/NAME or NAMESPACE/NAME.")
  String pod = "";

  @Option(names = "--node", paramLabel = "NAME", description = "Default: wherever it is left.")
  @Nullable String node;

  @Option(names = "--now", description = "Skip the grace and the retention.")
  boolean now;

  @Option(
      names = "--allow",
      paramLabel = "STEPS",
      description = "Of lazy, force, kill and unpublish; or none. Default: what the node allows.")
  @Nullable String allow;

  @Option(names = "--timeout", paramLabel = "DURATION", description = "Default: 1m.")
  Duration timeout = Duration.ofMinutes(1);

  @Mixin Confirmation confirmation;
  @Mixin Output output;
  @Mixin ClusterOptions options;

  @Override
  public Integer call() throws IOException {
    confirmation.check(output);
    try (Cluster cluster = options.connect()) {
      Target target = Target.pod(pod, cluster.namespace());
      PodOnNode found = PodOnNode.find(cluster, target, node, sandbox -> !sandbox.isWanted());
      Report plan =
          cluster
              .ask(List.of(found.node()), Report.class, command(found, "--dry-run"))
              .only()
              .document();
      int exitCode = show(plan, true);
      Report result = null;
      if (plan.known() && plan.sandboxes().stream().anyMatch(it -> !it.plan().isEmpty())) {
        String allowing = allow == null ? "" : ", allowing " + allow;
        if (confirmation.allows("Tear down " + target + " on " + found.node() + allowing + "?")) {
          List<String> command =
              command(found, "--mode=clean", "--timeout=" + timeout.toMillis() + "ms");
          result = Changes.make(cluster, found.node(), Report.class, command, timeout).document();
          exitCode = show(result, false);
        } else {
          exitCode = Math.max(exitCode, confirmation.exitCodeWithoutChange());
        }
      } else if (plan.known()) {
        Output.warn("there is no step that sandsweep may take for " + target);
      }
      output.print(
          new Document(Output.VERSION, found.node(), plan, result, found.unanswered()), () -> {});
      return Unanswered.finish(found.unanswered(), exitCode);
    }
  }

  /** By id, so that a pod that takes the name after the plan was shown is not meant. */
  private List<String> command(PodOnNode found, String... flags) {
    var words = new ArrayList<>(List.of("clean"));
    words.addAll(List.of(flags));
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

  private int show(Report report, boolean withPlan) {
    if (!output.isJson()) {
      return new ReportPrinter(report, withPlan).print(output);
    }
    if (!report.known()) {
      return Exit.CANNOT_KNOW;
    }
    return report.anythingDue() ? Exit.SOMETHING_LEFT : Exit.DONE;
  }
}
