package io.sandsweep.plugin.cluster;

import static java.util.stream.Collectors.groupingBy;

import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Mode;
import io.sandsweep.model.NodeMarks;
import io.sandsweep.plugin.cluster.ClusterStatus.Blind;
import io.sandsweep.plugin.cluster.ClusterStatus.NodeMode;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.plugin.cluster.ClusterView.Erased;
import io.sandsweep.util.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Judges each node by its agent and its events. The lack of an event means that nothing is stuck
 * only where an agent would have written one and nothing would have erased it.
 */
public final class ClusterVerdict {

  /** From a teardown's becoming stuck until its event is in the API. */
  static final Duration DELIVERY = Duration.ofSeconds(30);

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
    this.agent = agents.stream().min(Agent.BEST_FIRST).orElse(null);
    this.now = now;
  }

  public static ClusterStatus judge(ClusterView view, Instant now, Kubectl kubectl) {
    Fleet fleet = view.fleet();
    var events = view.events().stream().collect(groupingBy(AgentEvent::node));
    var erased = view.erased().stream().collect(groupingBy(Erased::node));
    List<Open> findings = new ArrayList<>();
    List<Blind> blind = new ArrayList<>();
    List<NodeMode> modes = new ArrayList<>();
    for (Machine machine : fleet.machines()) {
      String name = machine.name();
      var node = new ClusterVerdict(machine, fleet.agentsOn(machine), now, kubectl);
      modes.add(node.mode());
      List<AgentEvent> current =
          events.getOrDefault(name, List.of()).stream().filter(node::stillCounts).toList();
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
    return new ClusterStatus(fleet.machines().size(), findings, blind, modes);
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
   * A new agent continues or closes the events that its predecessor left on record. If that record
   * was lost, it reports anew whatever is still stuck, so after ample time the rest is over.
   */
  private boolean stillCounts(AgentEvent event) {
    return agent == null
        || !agent.startedAfter(event.lastSeen())
        || !readyFor(agent, agent.stuckAfter().plus(AgentEvent.HEARD_WITHIN));
  }

  private boolean readyFor(Agent agent, Duration time) {
    return agent.readySince() != null && !now.isBefore(agent.readySince().plus(time));
  }

  private List<Open> open(List<AgentEvent> events) {
    return AgentEvent.stillOpen(events).stream()
        .map(
            event ->
                event.asFinding(
                    agent != null
                        && agent.readySince() != null
                        && !agent.startedAfter(event.lastSeen()),
                    now,
                    agent == null ? null : kubectl.command(event.why())))
        .toList();
  }

  private Optional<String> agentTrouble() {
    if (agent == null) {
      return Optional.of("it has no sandsweep pod");
    }
    if (!machine.reporting()) {
      return Optional.of("its kubelet has stopped reporting");
    }
    if (agent.readySince() == null) {
      return Optional.of(
          "its sandsweep pod is not Ready; see "
              + kubectl.command("-n", agent.namespace(), "logs", agent.name()));
    }
    Duration warmUp = agent.stuckAfter().plus(DELIVERY);
    if (!readyFor(agent, warmUp)) {
      String wait = Durations.between(now, agent.readySince().plus(warmUp));
      return Optional.of("its sandsweep pod has only just become Ready; ask again in " + wait);
    }
    return Optional.empty();
  }

  private static Optional<String> unreadable(List<AgentEvent> events) {
    return events.stream()
        .filter(event -> !event.isReadable())
        .findFirst()
        .map(
            event ->
                "its events in namespace %s are of version '%s', and this sandsweep reads %s: use a newer one"
                    .formatted(
                        event.namespace(),
                        event.mark(EventMarks.VERSION),
                        EventMarks.CURRENT_VERSION));
  }

  private Optional<String> missingEvents(List<Open> open, List<Erased> erased) {
    if (open.isEmpty() && machine.stuckAt() != null && isRecent(machine.stuckAt())) {
      return Optional.of(
          "its " + NodeMarks.STUCK_CONDITION + " condition is True, but no event says why");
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
    return now.isBefore(time.plus(AgentEvent.HEARD_WITHIN));
  }
}
