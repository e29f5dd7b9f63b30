package io.sandsweep.plugin.cluster;

import io.sandsweep.model.CommandLine;
import io.sandsweep.model.EventMarks;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** An Event with an agent's label. Anyone who may write events in its namespace can make one. */
public record AgentEvent(
    String namespace,
    String node,
    String reason,
    String note,
    Instant time,
    Instant lastSeen,
    Map<String, String> marks) {
  /** The core API has as "message" what events.k8s.io has as "note". */
  static final Fields FIELDS =
      Fields.of(
          Stream.concat(
                  Stream.of(
                      "metadata.namespace",
                      "reportingInstance",
                      "reason",
                      "note",
                      "message",
                      "eventTime",
                      "series.lastObservedTime"),
                  EventMarks.ALL.stream()
                      .map(key -> "metadata.annotations." + key.replace(".", "\\.")))
              .toArray(String[]::new));

  /** A working agent has written or refreshed every open finding within this long. */
  static final Duration HEARD_WITHIN = EventMarks.REFRESH.plusMinutes(2);

  public static AgentEvent of(JsonNode event) {
    JsonNode annotations = event.at("/metadata/annotations");
    Map<String, String> marks =
        EventMarks.ALL.stream()
            .filter(annotations::has)
            .collect(
                Collectors.toUnmodifiableMap(key -> key, key -> text(annotations.path(key), "")));
    Instant time = Timestamps.parse(text(event, "/eventTime")).orElse(Instant.EPOCH);
    return new AgentEvent(
        text(event, "/metadata/namespace"),
        marks.getOrDefault(EventMarks.NODE, text(event, "/reportingInstance")),
        text(event, "/reason"),
        text(event, event.has("note") ? "/note" : "/message"),
        time,
        Timestamps.parse(text(event, "/series/lastObservedTime")).orElse(time),
        marks);
  }

  /**
   * The newest event of each finding that has not ended. An event in a pod's namespace may be the
   * work of that namespace's users. So it counts only if it is about a pod there, and it replaces
   * no event about another namespace or about the Node.
   */
  public static List<AgentEvent> stillOpen(List<AgentEvent> events) {
    Map<String, Map<String, AgentEvent>> newest = new TreeMap<>();
    events.stream()
        .filter(event -> event.isReadable() && event.isOfAFinding())
        .filter(event -> event.isWithNodes() || event.namespace.equals(event.podNamespace()))
        .sorted(Comparator.comparing(AgentEvent::time))
        .forEach(
            event -> {
              Map<String, AgentEvent> byNamespace =
                  newest.computeIfAbsent(
                      event.node + " " + event.mark(EventMarks.FINDING), key -> new TreeMap<>());
              if (event.isWithNodes()) {
                byNamespace.clear();
              }
              byNamespace.put(event.podNamespace(), event);
            });
    return newest.values().stream()
        .flatMap(byNamespace -> byNamespace.values().stream())
        .filter(event -> !event.mark(EventMarks.STATE).equals(EventMarks.RESOLVED))
        .toList();
  }

  /** {@code isBacked}: nothing is known against the agent that wrote it. */
  public ClusterStatus.Open asFinding(boolean isBacked, Instant now, @Nullable String command) {
    String sandbox = mark(EventMarks.SANDBOX);
    String count = mark(EventMarks.COUNT);
    return new ClusterStatus.Open(
        node,
        reason,
        mark(EventMarks.CAUSE),
        sandbox.isEmpty() ? null : sandbox,
        count.matches("[1-9]\\d{0,8}") ? Integer.parseInt(count) : 1,
        Timestamps.parse(mark(EventMarks.SINCE)).orElse(time),
        isBacked && now.isBefore(lastSeen.plus(HEARD_WITHIN)),
        mark(EventMarks.HOLDER),
        mark(EventMarks.PROCESS),
        note,
        marks.getOrDefault(EventMarks.SUMMARY, note),
        mark(EventMarks.NEXT_STEP),
        command);
  }

  /** Empty if it is absent. */
  public String mark(String key) {
    return marks.getOrDefault(key, "");
  }

  boolean isReadable() {
    return mark(EventMarks.VERSION).equals(EventMarks.CURRENT_VERSION);
  }

  boolean isOfAFinding() {
    return !mark(EventMarks.FINDING).isEmpty();
  }

  /**
   * The arguments with which {@code why} tells more. An event may be forged, so its text must not
   * become an option.
   */
  String[] why() {
    // Once a pod has left the API, its name may be its successor's.
    String about =
        CommandLine.podArguments(mark(EventMarks.SANDBOX))
            .filter(pod -> !isWithNodes())
            .orElse("node/" + node.replace(' ', '_'));
    return ("sandsweep why " + about).split(" ", -1);
  }

  /** Whether it lies among the Nodes' events, where an agent may write about any pod. */
  private boolean isWithNodes() {
    return namespace.equals(EventMarks.NODE_NAMESPACE);
  }

  /** Empty if it names no pod. */
  private String podNamespace() {
    String sandbox = mark(EventMarks.SANDBOX);
    return sandbox.substring(0, Math.max(0, sandbox.indexOf('/')));
  }

  /** An agent writes nothing longer. */
  private static String text(JsonNode json, String pointer) {
    return Fields.text(json, pointer, EventMarks.TEXT_BYTES);
  }
}
