package io.sandsweep.orchestrator.kubernetes.cluster;

import static java.util.stream.Collectors.groupingBy;

import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Mode;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus.Blind;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus.NodeMode;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterStatus.Open;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Agent;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Erased;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Machine;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Report;
import io.sandsweep.orchestrator.kubernetes.events.FindingEvents;
import io.sandsweep.orchestrator.kubernetes.events.NodeCondition;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Timestamps;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Judges each node by its agent and its events. The lack of an event means that nothing is stuck
 * only where an agent would have written one and nothing would have erased it.
 */
public final class ClusterVerdict {
  /** A working agent has written or refreshed every open finding within this long. */
  static final Duration HEARD_WITHIN = FindingEvents.REFRESH.plusMinutes(2);

  /** From a teardown's becoming stuck until its event is in the API. */
  private static final Duration DELIVERY = Duration.ofSeconds(30);

  /**
   * The API's own rule for names. An event may be forged, and its text must not become an option.
   */
  private static final Pattern POD = Pattern.compile("([a-z0-9][a-z0-9-]*)/([a-z0-9][a-z0-9.-]*)");

  /** Spells a command for the operator's shell, so that it reaches the cluster that was read. */
  public interface Kubectl {
    String command(String... words);
  }

  private final Kubectl kubectl;
  private final Machine machine;
  private final @Nullable Agent agent;
  private final Instant now;

  private ClusterVerdict(Machine machine, List<Agent> agents, Instant now, Kubectl kubectl) {
    this.kubectl = kubectl;
    this.machine = machine;
    // During a rollout there may be two. The one that has been Ready longest knows most.
    this.agent =
        agents.stream()
            .min(
                Comparator.comparing(it -> it.readySince() == null ? Instant.MAX : it.readySince()))
            .orElse(null);
    this.now = now;
  }

  public static ClusterStatus judge(ClusterView view, Instant now, Kubectl kubectl) {
    // Any pod can carry the agents' label, but a cluster lets few share the host's processes.
    boolean anyHostPid = view.agents().stream().anyMatch(Agent::hostPid);
    var agents =
        view.agents().stream()
            .filter(agent -> agent.hostPid() || !anyHostPid)
            .collect(groupingBy(Agent::node));
    var reports = view.reports().stream().collect(groupingBy(Report::node));
    var erased = view.erased().stream().collect(groupingBy(Erased::node));
    List<Open> findings = new ArrayList<>();
    List<Blind> blind = new ArrayList<>();
    List<NodeMode> modes = new ArrayList<>();
    for (Machine machine : view.machines()) {
      String name = machine.name();
      var node = new ClusterVerdict(machine, agents.getOrDefault(name, List.of()), now, kubectl);
      modes.add(node.mode());
      List<Report> current =
          reports.getOrDefault(name, List.of()).stream().filter(node::stillCounts).toList();
      List<Open> open = node.open(current);
      findings.addAll(open);
      node.agentTrouble()
          .or(() -> unreadable(current))
          .or(() -> node.missingEvents(open, erased.getOrDefault(name, List.of())))
          .ifPresent(reason -> blind.add(new Blind(name, reason)));
    }
    findings.sort(Comparator.comparing(Open::since).thenComparing(Open::node));
    blind.sort(Comparator.comparing(Blind::node));
    modes.sort(Comparator.comparing(NodeMode::node));
    return new ClusterStatus(view.machines().size(), findings, blind, modes);
  }

  private NodeMode mode() {
    String label = machine.modeLabel();
    if (agent == null) {
      return new NodeMode(machine.name(), label, null);
    }
    Mode inForce = label == null ? agent.configured() : Mode.parse(label).orElse(Mode.OBSERVE);
    return new NodeMode(machine.name(), label, inForce);
  }

  /**
   * A new agent cannot close its predecessor's events, since it may not list them. It reports anew
   * whatever is still stuck, so once it has had ample time the rest is over.
   */
  private boolean stillCounts(Report report) {
    return agent == null
        || !report.lastSeen().isBefore(agent.started())
        || !readyFor(agent, agent.stuckAfter().plus(HEARD_WITHIN));
  }

  private boolean readyFor(Agent agent, Duration time) {
    return agent.readySince() != null && !now.isBefore(agent.readySince().plus(time));
  }

  /**
   * An event in a pod's namespace may be the work of that namespace's users. So it counts only if
   * it is about a pod there, and it replaces no event about another namespace or about the Node.
   */
  private List<Open> open(List<Report> reports) {
    Map<String, Map<String, Report>> newest = new TreeMap<>();
    reports.stream()
        .filter(report -> isReadable(report) && !report.mark(EventMarks.FINDING).isEmpty())
        .filter(report -> report.isWithNodes() || report.namespace().equals(report.podNamespace()))
        .sorted(Comparator.comparing(Report::time))
        .forEach(
            report -> {
              Map<String, Report> byNamespace =
                  newest.computeIfAbsent(report.mark(EventMarks.FINDING), key -> new TreeMap<>());
              if (report.isWithNodes()) {
                byNamespace.clear();
              }
              byNamespace.put(report.podNamespace(), report);
            });
    return newest.values().stream()
        .flatMap(byNamespace -> byNamespace.values().stream())
        .filter(report -> !report.mark(EventMarks.STATE).equals(EventMarks.RESOLVED))
        .map(this::row)
        .toList();
  }

  private Open row(Report report) {
    String sandbox = report.mark(EventMarks.SANDBOX);
    String count = report.mark(EventMarks.COUNT);
    return new Open(
        machine.name(),
        report.reason(),
        sandbox.isEmpty() ? null : sandbox,
        count.matches("[1-9]\\d{0,8}") ? Integer.parseInt(count) : 1,
        Timestamps.parse(report.mark(EventMarks.SINCE)).orElse(report.time()),
        agent != null
            && agent.readySince() != null
            && !report.lastSeen().isBefore(agent.started())
            && isRecent(report.lastSeen()),
        report.mark(EventMarks.HOLDER),
        report.note(),
        report.mark(EventMarks.NEXT_STEP),
        agent == null ? null : why(report));
  }

  private String why(Report report) {
    Matcher pod = POD.matcher(report.mark(EventMarks.SANDBOX));
    return pod.matches() && !report.isWithNodes()
        ? kubectl.command("sandsweep", "why", "-n", pod.group(1), pod.group(2))
        : kubectl.command("sandsweep", "why", "node/" + machine.name());
  }

  private Optional<String> agentTrouble() {
    if (agent == null) {
      return Optional.of("it has no agent");
    }
    if (!machine.reporting()) {
      return Optional.of("its kubelet is not heard from");
    }
    if (agent.readySince() == null) {
      return Optional.of(
          "its agent is not Ready; see "
              + kubectl.command("-n", agent.namespace(), "logs", agent.name()));
    }
    Duration warmUp = agent.stuckAfter().plus(DELIVERY);
    if (!readyFor(agent, warmUp)) {
      String wait = Durations.between(now, agent.readySince().plus(warmUp));
      return Optional.of("its agent has only just become Ready; ask again in " + wait);
    }
    return Optional.empty();
  }

  private static boolean isReadable(Report report) {
    return report.mark(EventMarks.VERSION).equals(EventMarks.CURRENT_VERSION);
  }

  private static Optional<String> unreadable(List<Report> reports) {
    return reports.stream()
        .filter(report -> !isReadable(report))
        .findFirst()
        .map(
            report ->
                "its events in namespace %s are of version '%s', and this sandsweep reads %s: use a newer one"
                    .formatted(
                        report.namespace(),
                        report.mark(EventMarks.VERSION),
                        EventMarks.CURRENT_VERSION));
  }

  private Optional<String> missingEvents(List<Open> open, List<Erased> erased) {
    if (open.isEmpty() && machine.stuckAt() != null && isRecent(machine.stuckAt())) {
      return Optional.of("its " + NodeCondition.TYPE + " condition is True, but no event says why");
    }
    return erased.stream()
        .filter(pod -> isRecent(pod.at()))
        .filter(pod -> open.stream().noneMatch(row -> pod.sandbox().equals(row.sandbox())))
        .findFirst()
        .map(
            pod ->
                "pod %s is overdue, and its events were deleted with its namespace"
                    .formatted(pod.sandbox()));
  }

  private boolean isRecent(Instant time) {
    return now.isBefore(time.plus(HEARD_WITHIN));
  }
}
