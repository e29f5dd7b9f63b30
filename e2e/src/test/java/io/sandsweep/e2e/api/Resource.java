package io.sandsweep.e2e.api;

import java.util.Arrays;
import java.util.Optional;
import java.util.Set;

/** What the fake API serves, with the fields that the real one lets a client select by. */
public enum Resource {
  PODS("", "pods", "Pod", "spec.nodeName", "status.phase"),
  NODES("", "nodes", "Node"),
  CLAIMS("", "persistentvolumeclaims", "PersistentVolumeClaim"),
  VOLUMES("", "persistentvolumes", "PersistentVolume"),
  NAMESPACES("", "namespaces", "Namespace", "status.phase"),
  DAEMON_SETS("apps", "daemonsets", "DaemonSet"),
  DEPLOYMENTS("apps", "deployments", "Deployment"),
  EVENTS(
      "events.k8s.io",
      "events",
      "Event",
      "reason",
      "type",
      "reportingController",
      "regarding.apiVersion",
      "regarding.kind",
      "regarding.namespace",
      "regarding.name",
      "regarding.uid");

  final String group;
  final String plural;
  final String kind;

  @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
  private final Set<String> fields;

  Resource(String group, String plural, String kind, String... fields) {
    this.group = group;
    this.plural = plural;
    this.kind = kind;
    this.fields = Set.of(fields);
  }

  static Optional<Resource> of(String group, String plural) {
    return Arrays.stream(values())
        .filter(resource -> resource.group.equals(group) && resource.plural.equals(plural))
        .findFirst();
  }

  String apiVersion() {
    return group.isEmpty() ? "v1" : group + "/v1";
  }

  boolean selectsBy(String field) {
    return field.equals("metadata.name")
        || field.equals("metadata.namespace")
        || fields.contains(field);
  }
}
