package io.sandsweep.plugin.status;

import io.sandsweep.model.Unanswered;
import io.sandsweep.model.doctor.ControllerHealth;
import io.sandsweep.model.doctor.DoctorReport;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.plugin.api.UnreadableException;
import io.sandsweep.plugin.cluster.AgentEvent;
import io.sandsweep.plugin.cluster.ClusterStatus;
import io.sandsweep.plugin.cluster.ClusterStatus.NodeMode;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.plugin.cluster.ClusterVerdict;
import io.sandsweep.plugin.cluster.ClusterView;
import io.sandsweep.plugin.cluster.Fleet;
import io.sandsweep.plugin.cluster.NamespaceVerdict;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.ClusterOptions;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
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

/** It is also {@code sandsweep status}. */
@Command(
    description =
        "Show what is stuck across a Kubernetes cluster, and each node's mode and quarantine.",
    defaultValueProvider = StatusCommand.Defaults.class,
    footer = {
      "",
      "Examples:",
      "  kubectl sandsweep status",
      "  kubectl sandsweep status -n shop --watch",
      "  kubectl sandsweep status --context prod --api-only -o json",
      "",
      "Exit codes: 0 nothing is stuck; 1 something is; 3 the API cannot be read, or a node has no status."
    })
public final class StatusCommand implements Callable<Integer> {
  private static final Cluster.Request<DoctorReport> ASK =
      new Cluster.Request<>(DoctorReport.class, List.of("doctor", "--controller-only"));
  private static final Duration WATCH_INTERVAL = Duration.ofSeconds(10);

  /** {@code fleet} is null if only one namespace could be read. */
  private record Look(ClusterStatus status, @Nullable Fleet fleet) {}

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

  @Option(names = "--pod", paramLabel = "NAME", description = "Show only this pod's findings.")
  @Nullable String pod;

  @Option(names = "--node", paramLabel = "NAME", description = "Show only this node.")
  @Nullable String node;

  @Option(
      names = "--api-only",
      description =
          "Do not ask sandsweep's pods. This is faster, and leaves the quarantine unknown.")
  boolean apiOnly;

  @Option(
      names = {"-w", "--watch"},
      description =
          "Look again every 10s, and print the status whenever it has changed. It implies --api-only.")
  boolean watch;

  @Mixin ClusterOptions options;
  @Mixin Output output;

  /** What {@code --watch} has printed last. */
  private List<?> shown = List.of();

  @Override
  public Integer call() throws IOException {
    var filter = StatusFilter.of(options.namespace().orElse(null), pod);
    try (Cluster cluster = options.connect()) {
      int exitCode = show(cluster, filter);
      // Printing fails once the reader has gone.
      while (watch && Output.finish()) {
        Threads.pause(WATCH_INTERVAL);
        exitCode = show(cluster, filter);
      }
      return exitCode;
    }
  }

  private int show(Cluster cluster, StatusFilter filter) {
    Look look;
    try {
      look = look(cluster, filter);
    } catch (UnreadableException unreadable) {
      return cannotKnow(
          unreadable.getMessage()
              + (unreadable.isForbidden() && filter.namespace() == null
                  ? ". If you have rights in one namespace only, add -n"
                  : ""));
    }
    Fleet fleet = look.fleet;
    if (fleet != null && fleet.machines().isEmpty()) {
      return cannotKnow(
          fleet.whyEmpty((options.selector() + (node == null ? "" : " " + node)).strip()));
    }
    ClusterStatus status = narrow(look.status, filter);
    if (!isNews(
        List.of(
            status.findings(),
            status.blind().stream().map(ClusterStatus.Blind::node).toList(),
            status.modes()))) {
      return Exit.DONE;
    }
    var printer = new StatusPrinter(status, filter, output.isWide());
    if (!output.isJson()) {
      // Asking hundreds of agents takes a while, and what is stuck is known already.
      printer.findings();
      Output.flush();
    }
    Replies<DoctorReport> replies =
        fleet == null || apiOnly || watch ? Replies.none() : ask(cluster, fleet, status);
    StatusReport report = report(status, replies, fleet == null ? List.of() : fleet.unselected());
    output.print(
        report,
        () -> {
          printer.nodes(report.nodeStates(), report.unselected());
          printer.conclusion(fleet == null);
        });
    UnansweredPrinter.warn(report.unanswered());
    return report.exitCode();
  }

  private Look look(Cluster cluster, StatusFilter filter) throws UnreadableException {
    try {
      ClusterView view = cluster.reader().view(options.selector(), node);
      return new Look(ClusterVerdict.judge(view, Instant.now(), options::kubectl), view.fleet());
    } catch (UnreadableException unreadable) {
      String namespace = filter.namespace();
      if (namespace == null || !unreadable.isForbidden() || !options.selector().isEmpty()) {
        throw unreadable;
      }
      List<AgentEvent> events =
          cluster.reader().eventsIn(namespace).stream()
              .filter(it -> node == null || node.equals(it.node()))
              .toList();
      List<Workloads.Pod> pods =
          cluster
              .workloads()
              .pods(
                  namespace,
                  it ->
                      (node == null || node.equals(it.node()))
                          && (filter.pod() == null || it.name().equals(filter.pod())));
      return new Look(NamespaceVerdict.judge(pods, events, Instant.now(), options::kubectl), null);
    }
  }

  /** Every node without a status stays, since the pod in question may be on it. */
  private static ClusterStatus narrow(ClusterStatus all, StatusFilter filter) {
    List<Open> findings = all.findings().stream().filter(filter::keeps).toList();
    Set<String> nodes = findings.stream().map(Open::node).collect(Collectors.toSet());
    List<NodeMode> modes =
        all.modes().stream().filter(it -> !filter.isSet() || nodes.contains(it.node())).toList();
    return new ClusterStatus(all.nodes(), findings, all.blind(), modes);
  }

  private static Replies<DoctorReport> ask(Cluster cluster, Fleet fleet, ClusterStatus status) {
    Set<String> nodes = status.modes().stream().map(NodeMode::node).collect(Collectors.toSet());
    return cluster.askThrough(
        fleet.routes().stream().filter(route -> nodes.contains(route.node())).toList(), ASK);
  }

  private static StatusReport report(
      ClusterStatus status, Replies<DoctorReport> replies, List<String> unselected) {
    var unanswered = new ArrayList<>(replies.unanswered());
    Map<String, ControllerHealth> controllers = new HashMap<>();
    for (Reply<DoctorReport> reply : replies.answered()) {
      ControllerHealth health = reply.document().controller();
      if (health == null) {
        unanswered.add(
            new Unanswered(reply.node(), "its controller does not answer; doctor says why"));
      } else {
        controllers.put(reply.node(), health);
      }
    }
    return StatusReport.of(
        status,
        status.modes().stream().map(it -> NodeState.of(it, controllers.get(it.node()))).toList(),
        unselected,
        unanswered);
  }

  private int cannotKnow(String reason) {
    if (isNews(List.of(reason))) {
      output.print(StatusReport.unknown(reason), () -> Output.warn(reason));
    }
    return Exit.CANNOT_KNOW;
  }

  /** Whether it is worth printing. If so, and several may follow, it gets the time as a heading. */
  private boolean isNews(List<?> gist) {
    boolean isNews = !gist.equals(shown);
    shown = gist;
    if (isNews && watch && !output.isJson()) {
      Output.line("--- " + Output.time(Instant.now()));
    }
    return isNews;
  }
}
