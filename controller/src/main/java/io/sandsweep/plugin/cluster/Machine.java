package io.sandsweep.plugin.cluster;

import static io.sandsweep.util.Fields.text;

import io.sandsweep.model.NodeMarks;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Text;
import io.sandsweep.util.Timestamps;
import java.time.Instant;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A Node.
 *
 * @param reporting whether its kubelet is heard from, so that its pods' readiness is current
 * @param stuckAt the heartbeat of a SandboxTeardownStuck condition that is True
 */
public record Machine(
    String name, boolean reporting, @Nullable Instant stuckAt, @Nullable String modeLabel) {
  static final Fields FIELDS =
      Fields.of(
          "metadata.name",
          "metadata.labels." + NodeMarks.MODE_LABEL,
          "status.conditions.type",
          "status.conditions.status",
          "status.conditions.lastHeartbeatTime");

  static Machine of(JsonNode node) {
    return new Machine(
        text(node, "/metadata/name"),
        conditions(node, "Ready").anyMatch(it -> !text(it, "/status").equals("Unknown")),
        conditions(node, NodeMarks.STUCK_CONDITION)
            .filter(it -> text(it, "/status").equals("True"))
            .flatMap(it -> Timestamps.parse(text(it, "/lastHeartbeatTime")).stream())
            .findFirst()
            .orElse(null),
        node.at("/metadata/labels")
            .path(NodeMarks.MODE_LABEL)
            .stringValueOpt()
            .map(Text::inert)
            .orElse(null));
  }

  static Stream<JsonNode> conditions(JsonNode object, String type) {
    return Fields.each(object, "/status/conditions").stream()
        .filter(it -> text(it, "/type").equals(type));
  }
}
