package io.sandsweep.orchestrator.kubernetes.api;

import io.sandsweep.model.Mode;
import io.sandsweep.model.NodeMarks;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Json;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The little of the Node that a verdict needs.
 *
 * @param drivers the CSI drivers that are registered with its kubelet
 * @param modeLabel the value of {@value #MODE_LABEL}
 */
public record NodeFacts(
    String bootId,
    Health health,
    Set<String> drivers,
    Set<String> volumesInUse,
    @Nullable String modeLabel) {
  public enum Health {
    READY,
    NOT_READY,
    /** The control plane no longer hears from the kubelet. */
    SILENT
  }

  public static final String MODE_LABEL = NodeMarks.MODE_LABEL;

  /** The kubelet keeps this beside the CSINode object, which would cost a third watch. */
  private static final String DRIVERS_ANNOTATION = "csi.volume.kubernetes.io/nodeid";

  public static final Fields FIELDS =
      Fields.of(
          "metadata.resourceVersion",
          "metadata.labels." + MODE_LABEL,
          "metadata.annotations." + DRIVERS_ANNOTATION.replace(".", "\\."),
          "status.nodeInfo.bootID",
          "status.conditions.type",
          "status.conditions.status",
          "status.conditions.lastTransitionTime",
          "status.volumesInUse");

  public static String path(String nodeName) {
    return "api/v1/nodes/" + JsonApi.segment(nodeName);
  }

  public static NodeFacts of(JsonNode node) {
    return new NodeFacts(
        Fields.text(node, "/status/nodeInfo/bootID"),
        health(node),
        drivers(node.at("/metadata/annotations").path(DRIVERS_ANNOTATION).stringValue("{}")),
        Fields.each(node, "/status/volumesInUse").stream()
            .map(name -> Fields.text(name, ""))
            .collect(Collectors.toUnmodifiableSet()),
        node.at("/metadata/labels").path(MODE_LABEL).stringValueOpt().orElse(null));
  }

  private static Health health(JsonNode node) {
    if (condition(node, "Ready", "True").isPresent()) {
      return Health.READY;
    }
    return condition(node, "Ready", "Unknown").isPresent() ? Health.SILENT : Health.NOT_READY;
  }

  public boolean ready() {
    return health == Health.READY;
  }

  public static Optional<JsonNode> condition(JsonNode node, String type, String status) {
    return Fields.each(node, "/status/conditions").stream()
        .filter(it -> Fields.text(it, "/type").equals(type))
        .filter(it -> Fields.text(it, "/status").equals(status))
        .findAny();
  }

  private static Set<String> drivers(String idsByDriver) {
    try {
      return Set.copyOf(Json.MAPPER.readTree(idsByDriver).propertyNames());
    } catch (JacksonException malformed) {
      return Set.of();
    }
  }

  /** How {@link #volumesInUse} spells a CSI volume. */
  public static String uniqueName(Volume volume) {
    return NodeMarks.uniqueName(volume);
  }

  /** A misspelt label must not be what switches cleaning on, or leaves it on. */
  public Optional<Mode> mode() {
    return Optional.ofNullable(modeLabel).map(label -> Mode.parse(label).orElse(Mode.OBSERVE));
  }
}
