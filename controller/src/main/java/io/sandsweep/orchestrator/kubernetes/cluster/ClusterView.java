package io.sandsweep.orchestrator.kubernetes.cluster;

import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Mode;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.events.EventText;
import io.sandsweep.orchestrator.kubernetes.events.NodeCondition;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Text;
import io.sandsweep.util.Timestamps;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The little that `status` keeps of each object, so that thousands of nodes fit in its heap. */
public record ClusterView(
    List<Machine> machines, List<Agent> agents, List<Report> reports, List<Erased> erased) {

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
            "metadata.labels." + NodeFacts.MODE_LABEL,
            "status.conditions.type",
            "status.conditions.status",
            "status.conditions.lastHeartbeatTime");

    static Machine of(JsonNode node) {
      return new Machine(
          text(node, "/metadata/name"),
          Fields.each(node, "/status/conditions").stream()
              .filter(it -> text(it, "/type").equals("Ready"))
              .anyMatch(it -> !text(it, "/status").equals("Unknown")),
          NodeFacts.condition(node, NodeCondition.TYPE, "True")
              .flatMap(stuck -> Timestamps.parse(text(stuck, "/lastHeartbeatTime")))
              .orElse(null),
          node.at("/metadata/labels")
              .path(NodeFacts.MODE_LABEL)
              .stringValueOpt()
              .map(Text::inert)
              .orElse(null));
    }
  }

  /**
   * One of the DaemonSet's pods.
   *
   * @param started when its container last did
   * @param readySince null unless it is Ready
   * @param hostPid whether it shares the host's processes, as the chart's pods do
   * @param configured its mode where no label overrides it; null if the pod does not say
   */
  public record Agent(
      String node,
      String namespace,
      String name,
      Instant started,
      @Nullable Instant readySince,
      Duration stuckAfter,
      boolean hostPid,
      @Nullable Mode configured) {
    private static final Duration USUAL_STUCK_AFTER = Duration.ofMinutes(1);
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

    static Agent of(JsonNode pod) {
      Instant started =
          Fields.each(pod, "/status/containerStatuses").stream()
              .filter(it -> text(it, "/name").equals("sandsweep"))
              .flatMap(it -> Timestamps.parse(text(it, "/state/running/startedAt")).stream())
              .findAny()
              .orElse(Instant.EPOCH);
      Instant readySince =
          Fields.each(pod, "/status/conditions").stream()
              .filter(it -> text(it, "/type").equals("Ready") && text(it, "/status").equals("True"))
              .filter(it -> text(pod, "/metadata/deletionTimestamp").isEmpty())
              // A quick restart can leave the condition as it was.
              .map(
                  it ->
                      Timestamps.parse(text(it, "/lastTransitionTime"))
                          .filter(started::isBefore)
                          .orElse(started))
              .findAny()
              .orElse(null);
      return new Agent(
          text(pod, "/spec/nodeName"),
          text(pod, "/metadata/namespace"),
          text(pod, "/metadata/name"),
          started,
          readySince,
          stuckAfter(text(pod, "/metadata/annotations/sandsweep.io~1stuck-after")),
          pod.at("/spec/hostPID").booleanValue(false),
          Mode.parse(text(pod, "/metadata/annotations/sandsweep.io~1mode")).orElse(null));
    }

    private static Duration stuckAfter(String text) {
      try {
        return text.isEmpty() ? USUAL_STUCK_AFTER : Durations.parse(text);
      } catch (IllegalArgumentException e) {
        return USUAL_STUCK_AFTER;
      }
    }
  }

  /** A Warning with an agent's label. Anyone who may write events in its namespace can make one. */
  public record Report(
      String namespace,
      String node,
      String reason,
      String note,
      Instant time,
      Instant lastSeen,
      Map<String, String> marks) {
    static final Fields FIELDS =
        Fields.of(
            Stream.concat(
                    Stream.of(
                        "metadata.namespace",
                        "reportingInstance",
                        "reason",
                        "note",
                        "eventTime",
                        "series.lastObservedTime"),
                    EventMarks.ALL.stream()
                        .map(key -> "metadata.annotations." + key.replace(".", "\\.")))
                .toArray(String[]::new));

    public static Report of(JsonNode event) {
      JsonNode annotations = event.at("/metadata/annotations");
      Map<String, String> marks =
          EventMarks.ALL.stream()
              .filter(annotations::has)
              .collect(
                  Collectors.toUnmodifiableMap(key -> key, key -> text(annotations.path(key), "")));
      Instant time = Timestamps.parse(text(event, "/eventTime")).orElse(Instant.EPOCH);
      return new Report(
          text(event, "/metadata/namespace"),
          marks.getOrDefault(EventMarks.NODE, text(event, "/reportingInstance")),
          text(event, "/reason"),
          text(event, "/note"),
          time,
          Timestamps.parse(text(event, "/series/lastObservedTime")).orElse(time),
          marks);
    }

    /** Empty if it is absent. */
    String mark(String key) {
      return marks.getOrDefault(key, "");
    }

    /** Whether it lies among the Nodes' events, where an agent may write about any pod. */
    boolean isWithNodes() {
      return namespace.equals(EventMarks.NODE_NAMESPACE);
    }

    /** Empty if it names no pod. */
    String podNamespace() {
      String sandbox = mark(EventMarks.SANDBOX);
      return sandbox.substring(0, Math.max(0, sandbox.indexOf('/')));
    }
  }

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

  /** An agent writes nothing longer. */
  private static String text(JsonNode json, String pointer) {
    return Fields.text(json, pointer, EventText.NOTE_BYTES);
  }
}
