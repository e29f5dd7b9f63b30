package io.sandsweep.plugin.cluster;

import static io.sandsweep.util.Fields.text;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Mode;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One of the DaemonSet's pods.
 *
 * @param started when its container did; null unless that runs
 * @param readySince null unless it is Ready
 * @param configured its mode where no label overrides it; null if the pod does not say
 */
public record Agent(
    String node,
    String namespace,
    String name,
    @Nullable Instant started,
    @Nullable Instant readySince,
    Duration stuckAfter,
    @Nullable Mode configured) {
  public static final String CONTAINER = "sandsweep";
  static final String SELECTOR = "app.kubernetes.io/name=sandsweep";
  static final Duration USUAL_STUCK_AFTER = Duration.ofMinutes(1);

  static final Fields FIELDS =
      Fields.of(
              "metadata.namespace",
              "metadata.name",
              "metadata.deletionTimestamp",
              "metadata.annotations.sandsweep\\.io/stuck-after",
              "metadata.annotations.sandsweep\\.io/mode",
              "spec.nodeName",
              "spec.hostPID",
              "status.conditions.type",
              "status.conditions.status",
              "status.conditions.lastTransitionTime",
              "status.containerStatuses.name",
              "status.containerStatuses.state.running.startedAt")
          .sampling(100, "status.conditions", "status.containerStatuses");

  /** During a rollout a node may have two. The one that has been Ready longest knows most. */
  static final Comparator<Agent> BEST_FIRST =
      Comparator.comparing(it -> requireNonNullElse(it.readySince, Instant.MAX));

  /** Any tenant can copy the label, but only a privileged one can share the host's processes. */
  static Optional<Agent> of(JsonNode pod) {
    if (!pod.at("/spec/hostPID").booleanValue(false)) {
      return Optional.empty();
    }
    Optional<Instant> started =
        Fields.each(pod, "/status/containerStatuses").stream()
            .filter(it -> text(it, "/name").equals(CONTAINER))
            .flatMap(it -> Timestamps.parse(text(it, "/state/running/startedAt")).stream())
            .findAny();
    Optional<Instant> readySince =
        Machine.conditions(pod, "Ready")
            .filter(
                it ->
                    text(it, "/status").equals("True")
                        && text(pod, "/metadata/deletionTimestamp").isEmpty())
            // A quick restart can leave the condition as it was.
            .flatMap(
                it ->
                    Stream.concat(
                        Timestamps.parse(text(it, "/lastTransitionTime")).stream(),
                        started.stream()))
            .max(Comparator.naturalOrder());
    return Optional.of(
        new Agent(
            text(pod, "/spec/nodeName"),
            text(pod, "/metadata/namespace"),
            text(pod, "/metadata/name"),
            started.orElse(null),
            readySince.orElse(null),
            stuckAfter(text(pod, "/metadata/annotations/sandsweep.io~1stuck-after")),
            Mode.parse(text(pod, "/metadata/annotations/sandsweep.io~1mode")).orElse(null)));
  }

  boolean startedAfter(Instant time) {
    return started != null && started.isAfter(time);
  }

  private static Duration stuckAfter(String text) {
    try {
      return text.isEmpty() ? USUAL_STUCK_AFTER : Durations.parse(text);
    } catch (IllegalArgumentException malformed) {
      return USUAL_STUCK_AFTER;
    }
  }
}
