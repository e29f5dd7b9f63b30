package io.sandsweep.orchestrator.mesos;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Marathon's instances, on any agent.
 *
 * @param address without credentials
 * @param version empty if it gives none that can be read
 * @param unclearApps apps and pods for which the reply does not say which volumes they hold
 */
record Marathon(
    String address,
    String frameworkId,
    Optional<Version> version,
    List<Instance> instances,
    Set<String> unclearApps) {
  private static final Fields INFO = Fields.of("frameworkId", "version");
  private static final Fields TASKS =
      Fields.of(
          "tasks.id",
          "tasks.appId",
          "tasks.slaveId",
          "tasks.state",
          "tasks.stagedAt",
          "tasks.localVolumes.persistenceId");
  private static final Fields PODS =
      Fields.of(
          "id",
          "instances.id",
          "instances.agentId",
          "instances.status",
          "instances.containers.status",
          "instances.localVolumes.persistenceId");

  enum Kind {
    APP("/v2/apps", "/tasks/", "/slaveId"),
    POD("/v2/pods", "::instances/", "/agentId");

    private final String collection;
    private final String instances;
    private final String agentField;

    Kind(String collection, String instances, String agentField) {
      this.collection = collection;
      this.instances = instances;
      this.agentField = agentField;
    }
  }

  /**
   * An app's task, or a pod's instance.
   *
   * @param agentId empty if the reply has none
   */
  record Instance(
      Kind kind, String id, String app, String agentId, Activity activity, List<String> volumes) {
    /** The path of its app or pod in Marathon's API. */
    String definition() {
      return kind.collection
          + Stream.of(app.split("/", -1)).map(JsonApi::segment).collect(Collectors.joining("/"));
    }

    /** Its own path. */
    String resource() {
      return definition() + kind.instances + JsonApi.segment(id);
    }
  }

  static Marathon read(JsonApi api) throws IOException {
    JsonNode info = api.get("/v2/info", INFO);
    JsonNode tasks = api.get("/v2/tasks", TASKS);
    JsonNode pods;
    try {
      pods = api.get("/v2/pods/::status", PODS);
    } catch (JsonApi.Refusal refusal) {
      boolean predatesPods = versionIn(info).filter(it -> it.isBefore(1, 4, 0)).isPresent();
      if (refusal.status() != 404 || !predatesPods) {
        throw refusal;
      }
      pods = Json.MAPPER.createArrayNode();
    }
    return of(api.address(), info, tasks, pods);
  }

  static Marathon of(String address, JsonNode info, JsonNode tasks, JsonNode pods)
      throws IOException {
    String frameworkId = Fields.text(info, "/frameworkId");
    if (frameworkId.isEmpty() || !tasks.path("tasks").isArray() || !pods.isArray()) {
      throw new IOException(address + " does not answer as a Marathon that has registered");
    }
    var instances = new ArrayList<Instance>();
    var unclear = new HashSet<String>();
    for (JsonNode task : Fields.each(tasks, "/tasks")) {
      instances.add(instance(Kind.APP, task, Fields.text(task, "/appId"), Activity.ofTask(task)));
    }
    for (JsonNode pod : pods) {
      String app = Fields.text(pod, "/id");
      if (!pod.path("instances").isArray()) {
        unclear.add(app);
      }
      for (JsonNode each : Fields.each(pod, "/instances")) {
        instances.add(instance(Kind.POD, each, app, Activity.ofPod(each)));
      }
    }
    instances.stream().filter(it -> it.volumes.isEmpty()).forEach(it -> unclear.add(it.app));
    return new Marathon(address, frameworkId, versionIn(info), instances, unclear);
  }

  private static Optional<Version> versionIn(JsonNode info) {
    return Version.parse(Fields.text(info, "/version"));
  }

  private static Instance instance(Kind kind, JsonNode json, String app, Activity activity) {
    return new Instance(
        kind,
        Fields.text(json, "/id"),
        app,
        Fields.text(json, kind.agentField),
        activity,
        Fields.each(json, "/localVolumes").stream()
            .map(volume -> Fields.text(volume, "/persistenceId"))
            .filter(id -> !id.isEmpty())
            .toList());
  }

  /** By persistence id: the label {@code marathon_task_id} names a reservation, not a task. */
  Optional<Instance> holderOf(String persistenceId) {
    return instances.stream()
        .filter(each -> each.volumes.contains(persistenceId))
        .min(Comparator.comparing(Instance::activity));
  }

  boolean runsAnythingOn(String agentId) {
    return instances.stream()
        .anyMatch(each -> each.agentId.equals(agentId) && each.activity == Activity.RUNNING);
  }
}
