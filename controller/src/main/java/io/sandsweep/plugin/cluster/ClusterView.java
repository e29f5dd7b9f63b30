package io.sandsweep.plugin.cluster;

import static io.sandsweep.util.Fields.text;

import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The little that `status` keeps of each object, so that thousands of nodes fit in its heap. */
public record ClusterView(Fleet fleet, List<AgentEvent> events, List<Erased> erased) {

  /**
   * A pod that was overdue when the deletion of its namespace, at {@code at}, took its events away.
   */
  record Erased(String node, String sandbox, Instant at) {
    static final Fields FIELDS =
        Fields.of(
            "metadata.namespace", "metadata.name", "metadata.deletionTimestamp", "spec.nodeName");

    static Optional<Erased> of(JsonNode pod, Instant namespaceDeleted) {
      String name = text(pod, "/metadata/namespace") + "/" + text(pod, "/metadata/name");
      return Timestamps.parse(text(pod, "/metadata/deletionTimestamp"))
          .filter(namespaceDeleted::isAfter)
          .map(deadline -> new Erased(text(pod, "/spec/nodeName"), name, namespaceDeleted));
    }
  }
}
