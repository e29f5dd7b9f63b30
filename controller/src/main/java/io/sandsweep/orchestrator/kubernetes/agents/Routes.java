package io.sandsweep.orchestrator.kubernetes.agents;

import static io.sandsweep.util.Fields.text;
import static java.util.stream.Collectors.groupingBy;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Finds each node's agent.
 *
 * @param agentNamespace where sandsweep is installed; null to look in every namespace
 */
public record Routes(ObjectReader reader, @Nullable String agentNamespace) {
  private static final Fields NODE =
      Fields.of("metadata.name", "status.conditions.type", "status.conditions.status");
  private static final Fields POD =
      Fields.of(
              "metadata.namespace",
              "metadata.name",
              "metadata.deletionTimestamp",
              "spec.nodeName",
              "spec.hostPID",
              "status.containerStatuses.name",
              "status.containerStatuses.state")
          .sampling(100, "status.containerStatuses");

  private record Machine(String name, boolean silent) {
    static Machine of(JsonNode node) {
      return new Machine(
          text(node, "/metadata/name"),
          Fields.each(node, "/status/conditions").stream()
              .anyMatch(
                  it ->
                      text(it, "/type").equals("Ready") && text(it, "/status").equals("Unknown")));
    }
  }

  private record Agent(
      String node, String namespace, String name, boolean running, boolean deleted) {
    /** Any tenant can copy the label, but only a privileged one can share the host's processes. */
    static Optional<Agent> of(JsonNode pod) {
      if (!pod.at("/spec/hostPID").booleanValue(false)) {
        return Optional.empty();
      }
      return Optional.of(
          new Agent(
              text(pod, "/spec/nodeName"),
              text(pod, "/metadata/namespace"),
              text(pod, "/metadata/name"),
              Fields.each(pod, "/status/containerStatuses").stream()
                  .anyMatch(
                      it ->
                          text(it, "/name").equals(Route.CONTAINER)
                              && it.at("/state/running").isObject()),
              !text(pod, "/metadata/deletionTimestamp").isEmpty()));
    }
  }

  /** To every node with these labels, in the order of their names. */
  public List<Route> toAll(String nodeSelector) throws IOException {
    List<Machine> machines =
        reader.list(
            ApiList.of("api/v1", "nodes", NODE).withLabels(nodeSelector),
            node -> Optional.of(Machine.of(node)));
    Map<String, List<Agent>> agents = agents("").stream().collect(groupingBy(Agent::node));
    return machines.stream()
        .sorted(Comparator.comparing(Machine::name))
        .map(machine -> route(machine, agents.getOrDefault(machine.name, List.of())))
        .toList();
  }

  /** Empty if the cluster has no such node. */
  public Optional<Route> to(String node) throws IOException {
    Optional<Machine> machine = reader.get("api/v1", "nodes", node, NODE).map(Machine::of);
    return machine.isEmpty()
        ? Optional.empty()
        : Optional.of(route(machine.get(), agents("spec.nodeName=" + node)));
  }

  private List<Agent> agents(String fieldSelector) throws IOException {
    String prefix =
        agentNamespace == null ? "api/v1" : "api/v1/namespaces/" + JsonApi.segment(agentNamespace);
    return reader.list(
        ApiList.of(prefix, "pods", POD)
            .withLabels("app.kubernetes.io/name=sandsweep")
            .withFields(fieldSelector),
        Agent::of);
  }

  private static Route route(Machine machine, List<Agent> agents) {
    String node = machine.name;
    if (machine.silent) {
      // An exec goes through the kubelet, and would only wait for its timeout.
      return new Route.Closed(node, "its kubelet has stopped reporting");
    }
    List<Agent> running = agents.stream().filter(Agent::running).toList();
    List<String> namespaces = running.stream().map(Agent::namespace).distinct().sorted().toList();
    if (namespaces.size() > 1) {
      return new Route.Closed(
          node,
          "it has sandsweep pods in the namespaces %s; choose with --agent-namespace"
              .formatted(String.join(" and ", namespaces)));
    }
    return running.stream()
        .min(Comparator.comparing(Agent::deleted))
        .<Route>map(agent -> new Route.Open(node, agent.namespace, agent.name))
        .orElseGet(
            () ->
                new Route.Closed(
                    node,
                    agents.isEmpty()
                        ? "it has no sandsweep pod"
                        : "its sandsweep pod is not running"));
  }
}
