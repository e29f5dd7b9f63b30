package io.sandsweep.plugin.cluster;

import io.sandsweep.model.EventMarks;
import io.sandsweep.plugin.api.Api;
import io.sandsweep.plugin.api.UnreadableException;
import io.sandsweep.plugin.cluster.ClusterView.Erased;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Reads nodes, their agents and the agents' events.
 *
 * @param agentNamespace where sandsweep is installed; null to look in every namespace
 */
public record ClusterReader(Api api, @Nullable String agentNamespace) {
  private static final String NODES = "api/v1/nodes";
  private static final Fields DAEMON_SET =
      Fields.of(
          "metadata.generation",
          "status.observedGeneration",
          "status.desiredNumberScheduled",
          "status.numberMisscheduled");

  /** All that {@link ClusterVerdict} judges by. The arguments are those of {@link #fleet}. */
  public ClusterView view(String nodeSelector, @Nullable String onlyNode)
      throws UnreadableException {
    // Events first: an agent that restarts after that is then seen to have done so.
    List<AgentEvent> events = allEvents();
    List<Erased> erased = erased();
    return new ClusterView(fleet(nodeSelector, onlyNode), events, erased);
  }

  /**
   * The nodes with these labels, or all if there are none; of those, {@code onlyNode} if it is
   * given.
   */
  public Fleet fleet(String nodeSelector, @Nullable String onlyNode) throws UnreadableException {
    List<Agent> agents = agents("");
    List<Machine> machines =
        api.list(
            NODES,
            Api.labels(nodeSelector)
                + Api.fields(onlyNode == null ? "" : "metadata.name=" + onlyNode),
            Machine.FIELDS,
            node -> Optional.of(Machine.of(node)));
    Fleet fleet = Fleet.of(machines, agents, OptionalLong.empty());
    return machines.stream().anyMatch(it -> fleet.agentsOn(it).isEmpty())
        ? Fleet.of(machines, agents, podsWanted(agents))
        : fleet;
  }

  /** Empty if the cluster has no such node. */
  public Optional<Route> routeTo(String node) throws UnreadableException {
    Optional<Machine> machine = api.get(NODES, node, Machine.FIELDS).map(Machine::of);
    return machine.isEmpty()
        ? Optional.empty()
        : Optional.of(Route.to(machine.get(), agents("spec.nodeName=" + node)));
  }

  public List<AgentEvent> allEvents() throws UnreadableException {
    return events("apis/events.k8s.io/v1/events");
  }

  /** From the core API, which is the one that the roles view and edit may read. */
  public List<AgentEvent> eventsIn(String namespace) throws UnreadableException {
    return events(Api.in("api/v1", namespace, "events"));
  }

  private List<AgentEvent> events(String collection) throws UnreadableException {
    var events = new AgentEvents(Runtime.getRuntime().maxMemory() / 3 * 2);
    api.forEach(
        collection,
        Api.labels(EventMarks.LABEL + "=" + EventMarks.LABEL_VALUE),
        AgentEvent.FIELDS,
        events);
    return events.events();
  }

  private List<Agent> agents(String fieldSelector) throws UnreadableException {
    return api.list(
        agentNamespace == null ? "api/v1/pods" : Api.in("api/v1", agentNamespace, "pods"),
        Api.labels(Agent.SELECTOR) + Api.fields(fieldSelector),
        Agent.FIELDS,
        Agent::of);
  }

  /** Empty unless the agents' DaemonSets can be read, and their status is up to date. */
  private OptionalLong podsWanted(List<Agent> agents) {
    var sets = new ArrayList<JsonNode>();
    try {
      for (String namespace : agents.stream().map(Agent::namespace).distinct().toList()) {
        api.forEach(
            Api.in("apis/apps/v1", namespace, "daemonsets"),
            Api.labels(Agent.SELECTOR),
            DAEMON_SET,
            sets::add);
      }
    } catch (UnreadableException unreadable) {
      return OptionalLong.empty();
    }
    if (sets.isEmpty()
        || !sets.stream()
            .allMatch(
                it -> it.at("/status/observedGeneration").equals(it.at("/metadata/generation")))) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(
        sets.stream()
            .mapToLong(
                it ->
                    it.at("/status/desiredNumberScheduled").asLong(0)
                        + it.at("/status/numberMisscheduled").asLong(0))
            .sum());
  }

  private List<Erased> erased() throws UnreadableException {
    List<Erased> erased = new ArrayList<>();
    Instant recently = Instant.now().minus(AgentEvent.HEARD_WITHIN);
    for (JsonNode namespace :
        api.list(
            "api/v1/namespaces",
            Api.fields("status.phase=Terminating"),
            Fields.of("metadata.name", "metadata.deletionTimestamp"),
            Optional::of)) {
      Optional<Instant> deleted =
          Timestamps.parse(Fields.text(namespace, "/metadata/deletionTimestamp"))
              .filter(recently::isBefore);
      if (deleted.isPresent()) {
        erased.addAll(
            api.list(
                Api.in("api/v1", Fields.text(namespace, "/metadata/name"), "pods"),
                "",
                Erased.FIELDS,
                pod -> Erased.of(pod, deleted.get())));
      }
    }
    return erased;
  }
}
