package io.sandsweep.plugin.status;

import io.sandsweep.model.doctor.ControllerHealth;
import io.sandsweep.model.doctor.DoctorReport;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterReader;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus.Blind;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus.NodeMode;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus.Open;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

/** Runs on an operator's own machine, so nothing that it calls may load native code. */
@Command(
    description =
        "Show what is stuck across a Kubernetes cluster, and each node's mode and quarantine.",
    defaultValueProvider = StatusCommand.Defaults.class,
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep status",
      "  kubectl sandsweep status -n shop --pod db-0",
      "  sandsweep status --context prod -l kubernetes.io/os=linux --api-only -o json",
      "",
      "Exit codes: 0 nothing is stuck; 1 something is; 3 the API cannot be read, or a node cannot know."
    })
public final class StatusCommand implements Callable<Integer> {
  private static final List<String> ASK = List.of("doctor", "--controller-only");

  /** Finding a few agents one by one is cheaper than listing them all. */
  private static final int MOST_ASKED_BY_NAME = 10;

  private record SharedHolder(String node, String holder, List<String> sandboxes) {}

  private record Document(
      int version,
      boolean known,
      @Nullable String unknown,
      int nodes,
      List<Open> findings,
      List<Blind> blind,
      List<SharedHolder> sharedHolders,
      List<NodeState> nodeStates,
      List<Unanswered> unanswered) {}

  static final class Defaults implements IDefaultValueProvider {
    @Override
    public @Nullable String defaultValue(ArgSpec argument) {
      return switch (argument instanceof OptionSpec option ? option.longestName() : "") {
        case "--kubeconfig" -> System.getenv("SANDSWEEP_KUBECONFIG");
        // The server looks through every event to find those with a label.
        case "--request-timeout" -> "1m";
        default -> null;
      };
    }
  }

  @Option(names = "--pod", paramLabel = "NAME", description = "Only this pod's findings.")
  @Nullable String pod;

  @Option(names = "--node", paramLabel = "NAME", description = "Only this node.")
  @Nullable String node;

  @Option(
      names = "--api-only",
      description = "Ask no agent. It is faster, and leaves the quarantine unknown.")
  boolean apiOnly;

  @Mixin ClusterOptions options;
  @Mixin Output output;

  private final List<Unanswered> unanswered = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    var filter = StatusFilter.of(options.namespace().orElse(null), pod);
    try (Cluster cluster = options.connect()) {
      ClusterStatus all;
      try {
        all =
            new ClusterReader(cluster.reader().client())
                .read(options.selector(), node, options::kubectl);
      } catch (IOException unreadable) {
        return cannotKnow(String.valueOf(unreadable.getMessage()));
      }
      if (all.nodes() == 0) {
        String asked = (options.selector() + (node == null ? "" : " " + node)).strip();
        return cannotKnow(asked.isEmpty() ? "the cluster has no node" : "no node matches " + asked);
      }
      return report(narrow(all, filter), filter, cluster);
    }
  }

  /** Every node that cannot know stays, since the pod in question may be on it. */
  private static ClusterStatus narrow(ClusterStatus all, StatusFilter filter) {
    List<Open> findings = all.findings().stream().filter(filter::keeps).toList();
    Set<String> nodes = findings.stream().map(Open::node).collect(Collectors.toSet());
    List<NodeMode> modes =
        all.modes().stream().filter(it -> !filter.isSet() || nodes.contains(it.node())).toList();
    return new ClusterStatus(all.nodes(), findings, all.blind(), modes);
  }

  private int report(ClusterStatus status, StatusFilter filter, Cluster cluster) {
    if (!output.isJson()) {
      // Asking hundreds of agents takes a while, and what is stuck is known already.
      StatusPrinter.findings(status);
      Output.flush();
    }
    List<String> names = status.modes().stream().map(NodeMode::node).toList();
    Map<String, ControllerHealth> controllers = apiOnly ? Map.of() : ask(cluster, names);
    List<NodeState> states =
        status.modes().stream().map(it -> NodeState.of(it, controllers.get(it.node()))).toList();
    boolean known = status.blind().isEmpty();
    output.print(
        new Document(
            Output.VERSION,
            known,
            known ? null : Text.count(status.blind().size(), "node") + " cannot know",
            status.nodes(),
            status.findings(),
            status.blind(),
            HolderGroup.of(status.findings()).stream()
                .filter(HolderGroup::isShared)
                .map(it -> new SharedHolder(it.node(), it.holder(), it.sandboxes()))
                .toList(),
            states,
            unanswered),
        () -> {
          StatusPrinter.nodes(states);
          StatusPrinter.conclusion(status, filter);
        });
    // The exit code is about what is stuck, which a user who may not exec can read too.
    Unanswered.warn(unanswered);
    if (!known) {
      return Exit.CANNOT_KNOW;
    }
    return status.findings().isEmpty() ? Exit.DONE : Exit.SOMETHING_LEFT;
  }

  private Map<String, ControllerHealth> ask(Cluster cluster, List<String> nodes) {
    Map<String, ControllerHealth> controllers = new HashMap<>();
    try {
      Replies<DoctorReport> replies =
          nodes.size() <= MOST_ASKED_BY_NAME
              ? cluster.ask(nodes, DoctorReport.class, ASK)
              : cluster.askAll(DoctorReport.class, ASK);
      unanswered.addAll(replies.unanswered());
      for (Reply<DoctorReport> reply : replies.answered()) {
        ControllerHealth health = reply.document().controller();
        if (health == null) {
          unanswered.add(
              new Unanswered(reply.node(), "its controller does not answer; doctor says why"));
        } else {
          controllers.put(reply.node(), health);
        }
      }
    } catch (IOException failure) {
      nodes.forEach(it -> unanswered.add(new Unanswered(it, String.valueOf(failure.getMessage()))));
    }
    return controllers;
  }

  private int cannotKnow(String reason) {
    output.print(
        new Document(
            Output.VERSION,
            false,
            reason,
            0,
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of()),
        () -> Output.warn(reason));
    return Exit.CANNOT_KNOW;
  }
}
