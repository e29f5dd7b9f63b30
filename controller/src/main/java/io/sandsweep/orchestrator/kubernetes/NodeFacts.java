package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.Text;
import io.sandsweep.sandbox.Json;
import io.sandsweep.sandbox.Mode;
import io.sandsweep.sandbox.Volume;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * The little of the Node that a verdict needs.
 *
 * @param drivers the CSI drivers that are registered with its kubelet
 * @param modeLabel the value of {@value #MODE_LABEL}
 */
record NodeFacts(
    String bootId,
    boolean ready,
    Set<String> drivers,
    Set<String> volumesInUse,
    @Nullable String modeLabel) {
  static final String MODE_LABEL = "sandsweep/mode";

  /** The kubelet keeps this beside the CSINode object, which would cost a third watch. */
  private static final String DRIVERS_ANNOTATION = "csi.volume.kubernetes.io/nodeid";

  static NodeFacts of(NodeObject node) {
    Map<String, String> labels = requireNonNullElse(node.getMetadata().getLabels(), Map.of());
    Map<String, String> annotations =
        requireNonNullElse(node.getMetadata().getAnnotations(), Map.of());
    return new NodeFacts(
        node.bootId(),
        node.condition("Ready", "True").isPresent(),
        drivers(annotations.getOrDefault(DRIVERS_ANNOTATION, "{}")),
        node.volumesInUse().stream().map(Text::inert).collect(Collectors.toUnmodifiableSet()),
        labels.get(MODE_LABEL));
  }

  private static Set<String> drivers(String idsByDriver) {
    try {
      return Set.copyOf(Json.MAPPER.readTree(idsByDriver).propertyNames());
    } catch (JacksonException malformed) {
      return Set.of();
    }
  }

  /** How {@link #volumesInUse} spells a CSI volume. */
  static String uniqueName(Volume volume) {
    return "kubernetes.io/csi/" + volume.driver() + "^" + volume.handle();
  }

  /** A misspelt label must not be what switches cleaning on, or leaves it on. */
  Optional<Mode> mode() {
    return Optional.ofNullable(modeLabel).map(label -> Mode.parse(label).orElse(Mode.OBSERVE));
  }
}
