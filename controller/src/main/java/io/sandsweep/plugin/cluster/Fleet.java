package io.sandsweep.plugin.cluster;

import static java.util.stream.Collectors.groupingBy;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/**
 * Nodes and their agents.
 *
 * @param machines those that should have an agent, in the order of their names
 * @param agents by node
 * @param unselected the names of those that sandsweep's DaemonSet does not select
 */
public record Fleet(
    List<Machine> machines, Map<String, List<Agent>> agents, List<String> unselected) {
  /**
   * A DaemonSet has a pod on each node that it selects. So if it has as many pods as it wants, the
   * other nodes are not selected, whatever its selector, affinity and tolerations are.
   *
   * @param agents all in the cluster
   * @param wanted how many pods their DaemonSets should have; empty if that is not known
   */
  static Fleet of(List<Machine> machines, List<Agent> agents, OptionalLong wanted) {
    Map<String, List<Agent>> byNode =
        agents.stream().filter(it -> !it.node().isEmpty()).collect(groupingBy(Agent::node));
    boolean isComplete = wanted.isPresent() && byNode.size() >= wanted.getAsLong();
    Map<Boolean, List<Machine>> byBeingLeftOut =
        machines.stream()
            .sorted(Comparator.comparing(Machine::name))
            .collect(Collectors.groupingBy(it -> isComplete && !byNode.containsKey(it.name())));
    return new Fleet(
        byBeingLeftOut.getOrDefault(false, List.of()),
        byNode,
        byBeingLeftOut.getOrDefault(true, List.of()).stream().map(Machine::name).toList());
  }

  List<Agent> agentsOn(Machine machine) {
    return agents.getOrDefault(machine.name(), List.of());
  }

  public List<Route> routes() {
    return machines.stream().map(machine -> Route.to(machine, agentsOn(machine))).toList();
  }

  /** For a fleet without machines. */
  public String whyEmpty(String selector) {
    if (!unselected.isEmpty()) {
      return "sandsweep's DaemonSet selects none of those nodes";
    }
    return selector.isEmpty() ? "the cluster has no node" : "no node matches " + selector;
  }
}
