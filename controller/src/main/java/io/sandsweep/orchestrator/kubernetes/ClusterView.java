package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.sandsweep.linux.Text;
import io.sandsweep.sandbox.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The little that `status` keeps of each object, so that thousands of nodes fit in its heap. */
record ClusterView(
    List<Machine> machines, List<Agent> agents, List<Report> reports, List<Erased> erased) {

  /**
   * A Node.
   *
   * @param reporting whether its kubelet is heard from, so that its pods' readiness is current
   * @param stuckAt the heartbeat of a SandboxTeardownStuck condition that is True
   */
  record Machine(String name, boolean reporting, @Nullable Instant stuckAt) {
    static Machine of(Node node) {
      boolean reporting = false;
      Instant stuckAt = null;
      if (node.getStatus() != null) {
        for (var condition : node.getStatus().getConditions()) {
          if ("Ready".equals(condition.getType())) {
            reporting = !"Unknown".equals(condition.getStatus());
          } else if (NodeCondition.TYPE.equals(condition.getType())
              && "True".equals(condition.getStatus())) {
            stuckAt = time(condition.getLastHeartbeatTime()).orElse(null);
          }
        }
      }
      return new Machine(Text.inert(node.getMetadata().getName()), reporting, stuckAt);
    }
  }

  /**
   * One of the DaemonSet's pods.
   *
   * @param started when its container last did
   * @param readySince null unless it is Ready
   */
  record Agent(
      String node,
      String namespace,
      String name,
      Instant started,
      @Nullable Instant readySince,
      Duration stuckAfter) {
    private static final String STUCK_AFTER = "sandsweep.io/stuck-after";
    private static final Duration USUAL_STUCK_AFTER = Duration.ofMinutes(1);

    static Agent of(Pod pod) {
      var metadata = pod.getMetadata();
      Instant started =
          Stream.ofNullable(pod.getStatus())
              .flatMap(status -> status.getContainerStatuses().stream())
              .filter(it -> "sandsweep".equals(it.getName()) && it.getState() != null)
              .map(it -> it.getState().getRunning())
              .filter(Objects::nonNull)
              .flatMap(running -> time(running.getStartedAt()).stream())
              .findAny()
              .orElse(Instant.EPOCH);
      Instant readySince =
          Stream.ofNullable(pod.getStatus())
              .flatMap(status -> status.getConditions().stream())
              .filter(it -> "Ready".equals(it.getType()) && "True".equals(it.getStatus()))
              .filter(it -> metadata.getDeletionTimestamp() == null)
              // A quick restart can leave the condition as it was.
              .map(it -> time(it.getLastTransitionTime()).filter(started::isBefore).orElse(started))
              .findAny()
              .orElse(null);
      return new Agent(
          inert(pod.getSpec().getNodeName()),
          inert(metadata.getNamespace()),
          inert(metadata.getName()),
          started,
          readySince,
          stuckAfter(metadata.getAnnotations().get(STUCK_AFTER)));
    }

    private static Duration stuckAfter(@Nullable String text) {
      try {
        return text == null ? USUAL_STUCK_AFTER : Durations.parse(text);
      } catch (IllegalArgumentException e) {
        return USUAL_STUCK_AFTER;
      }
    }
  }

  /** A Warning that an agent wrote. */
  record Report(
      String node,
      String reason,
      String note,
      Instant time,
      Instant lastSeen,
      Map<String, String> marks) {
    static Report of(Event event) {
      Map<String, String> marks = event.getMetadata().getAnnotations();
      Instant time =
          Optional.ofNullable(event.getEventTime())
              .flatMap(it -> ClusterView.time(it.getTime()))
              .orElse(Instant.EPOCH);
      Instant lastSeen =
          Optional.ofNullable(event.getSeries())
              .map(series -> series.getLastObservedTime())
              .flatMap(it -> ClusterView.time(it.getTime()))
              .orElse(time);
      return new Report(
          inert(marks.getOrDefault(EventMarks.NODE, event.getReportingInstance())),
          inert(event.getReason()),
          inert(event.getNote()),
          time,
          lastSeen,
          marks);
    }

    /** Empty if it is absent. */
    String mark(String key) {
      return inert(marks.get(key));
    }
  }

  /**
   * A pod that was overdue when the deletion of its namespace, at {@code at}, took its events away.
   */
  record Erased(String node, String sandbox, Instant at) {
    static Optional<Erased> of(Pod pod, Instant namespaceDeleted) {
      var metadata = pod.getMetadata();
      String name = inert(metadata.getNamespace() + "/" + metadata.getName());
      return time(metadata.getDeletionTimestamp())
          .filter(namespaceDeleted::isAfter)
          .map(deadline -> new Erased(inert(pod.getSpec().getNodeName()), name, namespaceDeleted));
    }
  }

  static Optional<Instant> time(@Nullable String text) {
    try {
      return Optional.ofNullable(text).map(it -> OffsetDateTime.parse(it).toInstant());
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  private static String inert(@Nullable String text) {
    return Text.inert(requireNonNullElse(text, ""));
  }
}
