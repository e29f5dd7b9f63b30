package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.sandsweep.linux.Text;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The little of a pod that a verdict needs.
 *
 * @param staticIds for a mirror, the ids that its static pod may have on disk
 * @param deletion when its graceful termination runs out
 * @param containerRuns whether any container, of whatever kind, is reported as running
 * @param hasClaims whether it uses a persistent volume
 */
record PodFacts(
    String uid,
    String name,
    List<String> staticIds,
    String phase,
    @Nullable Instant deletion,
    boolean containerRuns,
    List<String> finalizers,
    boolean hasClaims) {

  static PodFacts of(PodObject pod) {
    ObjectMeta meta = requireNonNull(pod.getMetadata(), "a pod has no metadata");
    return new PodFacts(
        requireNonNull(meta.getUid(), "a pod has no uid"),
        Text.inert(meta.getNamespace() + "/" + meta.getName()),
        staticIds(requireNonNullElse(meta.getAnnotations(), Map.of())),
        pod.phase(),
        meta.getDeletionTimestamp() == null
            ? null
            : OffsetDateTime.parse(meta.getDeletionTimestamp()).toInstant(),
        pod.runsAContainer(),
        ApiObject.orNone(meta.getFinalizers()).stream().map(Text::inert).toList(),
        pod.hasClaims());
  }

  private static List<String> staticIds(Map<String, String> annotations) {
    return Stream.of("kubernetes.io/config.hash", "kubernetes.io/config.mirror")
        .map(annotations::get)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** Every id under which the node may have it. */
  Stream<String> ids() {
    return Stream.concat(Stream.of(uid), staticIds.stream());
  }

  boolean isFinished() {
    return phase.equals("Succeeded") || phase.equals("Failed");
  }

  boolean isPastDeletion(Instant now) {
    return deletion != null && !now.isBefore(deletion);
  }
}
