package io.sandsweep.plugin.cluster;

import java.util.List;

/** The way to one node's agent, which is sandsweep's pod there, or why there is none. */
public sealed interface Route {
  String node();

  record Open(String node, String namespace, String pod) implements Route {}

  record Closed(String node, String reason) implements Route {}

  static Route to(Machine machine, List<Agent> agents) {
    String node = machine.name();
    if (!machine.reporting()) {
      // An exec goes through the kubelet, and would only wait for its timeout.
      return new Closed(node, "its kubelet has stopped reporting");
    }
    List<Agent> running = agents.stream().filter(it -> it.started() != null).toList();
    List<String> namespaces = running.stream().map(Agent::namespace).distinct().sorted().toList();
    if (namespaces.size() > 1) {
      return new Closed(
          node,
          "it has sandsweep pods in the namespaces %s; choose with --agent-namespace"
              .formatted(String.join(" and ", namespaces)));
    }
    return running.stream()
        .min(Agent.BEST_FIRST)
        .<Route>map(agent -> new Open(node, agent.namespace(), agent.name()))
        .orElseGet(
            () ->
                new Closed(
                    node,
                    agents.isEmpty()
                        ? "it has no sandsweep pod"
                        : "its sandsweep pod is not running"));
  }
}
