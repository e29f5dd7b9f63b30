package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.NodeMarks;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.events.ConditionSchedule.Condition;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Keeps the Node's SandboxTeardownStuck condition, from a thread of its own. */
public final class NodeCondition implements Reporter {
  public static final String TYPE = NodeMarks.STUCK_CONDITION;
  private static final long TICK_MILLIS = 1000;

  private final ApiClient client;
  private final String nodeName;
  private final ConditionSchedule schedule =
      new ConditionSchedule(ClockReading.now(), Math::random);
  private final WriteTrouble trouble = new WriteTrouble("the Node's condition");
  private volatile @Nullable NodeStatus latest;

  public NodeCondition(ApiClient client, String nodeName) {
    this.client = client;
    this.nodeName = nodeName;
    var thread = new Thread(this::run, "node-condition");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void observed(NodeStatus status) {
    latest = status;
  }

  private void run() {
    try {
      while (true) {
        Thread.sleep(TICK_MILLIS);
        NodeStatus status = latest;
        if (status != null) {
          schedule.next(status, ClockReading.now()).ifPresent(this::write);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void write(Condition condition) {
    try {
      // Read first, so that the time of the last transition survives a restart.
      JsonNode node = client.get(NodeFacts.path(nodeName), NodeFacts.FIELDS);
      client.strategicMergePatch(NodeFacts.path(nodeName) + "/status", patch(node, condition));
      schedule.wrote(condition, ClockReading.now());
      trouble.over();
    } catch (IOException | RuntimeException e) {
      schedule.failed(ClockReading.now());
      trouble.met(e);
    }
  }

  /** Conditions merge by type, so a patch that holds only this one leaves the kubelet's alone. */
  private static Map<String, Object> patch(JsonNode node, Condition condition) {
    String now = ClockReading.now().wall().truncatedTo(ChronoUnit.SECONDS).toString();
    String transition =
        NodeFacts.condition(node, TYPE, condition.status())
            .flatMap(same -> same.path("lastTransitionTime").stringValueOpt())
            .orElse(now);
    Map<String, String> fields =
        Map.of(
            "type",
            TYPE,
            "status",
            condition.status(),
            "reason",
            condition.reason(),
            "message",
            condition.message(),
            "lastHeartbeatTime",
            now,
            "lastTransitionTime",
            transition);
    return Map.of("status", Map.of("conditions", List.of(fields)));
  }
}
