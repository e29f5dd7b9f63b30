package io.sandsweep.orchestrator.kubernetes.probe;

import java.util.ArrayList;
import java.util.List;

/**
 * One verb of the agent's ClusterRole.
 *
 * @param required false if the controller works without it, and only says less
 */
public record Permission(
    String verb, String group, String resource, String subresource, boolean required) {

  /** All that the chart grants. */
  static List<Permission> ofAgent(boolean nodeCondition) {
    var all = new ArrayList<Permission>();
    List.of("list", "watch").forEach(verb -> all.add(required(verb, "", "pods")));
    List.of("get", "list", "watch").forEach(verb -> all.add(required(verb, "", "nodes")));
    List.of("create", "patch").forEach(verb -> all.add(required(verb, "events.k8s.io", "events")));
    all.add(optional("list", "events.k8s.io", "events"));
    all.add(optional("get", "", "persistentvolumes"));
    if (nodeCondition) {
      all.add(new Permission("patch", "", "nodes", "status", true));
    }
    return all;
  }

  private static Permission required(String verb, String group, String resource) {
    return new Permission(verb, group, resource, "", true);
  }

  private static Permission optional(String verb, String group, String resource) {
    return new Permission(verb, group, resource, "", false);
  }

  /** As {@code kubectl auth can-i} spells it. */
  @Override
  public String toString() {
    return verb
        + " "
        + resource
        + (group.isEmpty() ? "" : "." + group)
        + (subresource.isEmpty() ? "" : "/" + subresource);
  }
}
