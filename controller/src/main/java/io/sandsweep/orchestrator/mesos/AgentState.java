package io.sandsweep.orchestrator.mesos;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.util.Fields;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * What matters of the agent's {@code /state}. It leaves out, without a word, whatever the caller
 * may not view, so a run's absence proves nothing.
 *
 * @param version empty if it gives none that can be read
 * @param workDir as the agent spells it
 * @param cgroupsRoot where its containers' cgroups are, below each hierarchy
 * @param running each live executor's name, by its container's id
 * @param completed the same for the last few that have ended
 * @param tasks the ids of the live executors, and of their tasks
 * @param roles those whose reservations it shows; empty if it has no such field, as before 1.1
 * @param reserved every reserved resource, as the master's endpoints take it back
 * @param unreserved the others, which tell of disks that have no volume now
 * @param master the leading master's host name; empty if it has none
 */
record AgentState(
    String id,
    Optional<Version> version,
    HostPath workDir,
    HostPath cgroupsRoot,
    Duration gcDelay,
    Map<String, String> running,
    Map<String, String> completed,
    Set<String> tasks,
    Optional<Set<String>> roles,
    List<Resource> reserved,
    List<Resource> unreserved,
    String master) {
  private static final Pattern DURATION = Pattern.compile("(\\d{1,18}(?:\\.\\d+)?)([a-z]+)");
  private static final Map<String, Double> SECONDS =
      Map.of(
          "ns", 1e-9, "us", 1e-6, "ms", 1e-3, "secs", 1.0, "mins", 60.0, "hrs", 3600.0, "days",
          86_400.0, "weeks", 604_800.0);
  private static final long LONGEST_SECONDS = Duration.ofDays(36_500).toSeconds();
  private static final Fields FIELDS =
      Fields.of(
          "id",
          "version",
          "master_hostname",
          "flags.cgroups_root",
          "flags.work_dir",
          "flags.gc_delay",
          "reserved_resources_full",
          "unreserved_resources_full",
          "frameworks.executors.id",
          "frameworks.executors.container",
          "frameworks.executors.tasks.id",
          "frameworks.executors.queued_tasks.id",
          "frameworks.completed_executors.id",
          "frameworks.completed_executors.container",
          "completed_frameworks.executors.id",
          "completed_frameworks.executors.container",
          "completed_frameworks.completed_executors.id",
          "completed_frameworks.completed_executors.container");

  static AgentState read(JsonApi agent, RunLayout.Identity onDisk) throws IOException {
    try {
      return of(agent.get("/state", FIELDS), onDisk);
    } catch (JsonApi.Refusal refusal) {
      throw refusal.status() == 503
          ? new IOException(refusal.getMessage() + ", as it does while it recovers", refusal)
          : refusal;
    }
  }

  /** Fails unless the answer is from the agent that owns the directory. */
  static AgentState of(JsonNode json, RunLayout.Identity onDisk) throws IOException {
    String id = Fields.text(json, "/id");
    if (id.isEmpty() || !json.path("frameworks").isArray()) {
      throw new IOException("the answer is not the state of an agent that has registered");
    }
    String workDir = Fields.text(json, "/flags/work_dir");
    if (workDir.isEmpty()) {
      throw new IOException("the agent's flags are filtered out; the principal needs view_flags");
    }
    if (!onDisk.spellings().contains(HostPath.of(workDir))) {
      throw new IOException(
          "the agent's work_dir is " + workDir + "; check --mesos-agent and --mesos-work-dir");
    }
    if (!id.equals(onDisk.agentId())) {
      throw new IOException(
          "the agent's id is %s, and the latest in its work_dir here is \"%s\"; check --mesos-agent"
              .formatted(id, onDisk.agentId()));
    }
    return new AgentState(
        id,
        Version.parse(Fields.text(json, "/version")),
        HostPath.of(workDir),
        cgroupsRoot(json),
        duration(Fields.text(json, "/flags/gc_delay")),
        executors(json, "/executors"),
        executors(json, "/completed_executors"),
        tasks(json),
        Optional.of(json.path("reserved_resources_full"))
            .filter(JsonNode::isObject)
            .map(roles -> Set.copyOf(roles.propertyNames())),
        json.path("reserved_resources_full").properties().stream()
            .flatMap(
                role -> role.getValue().valueStream().map(one -> new Resource(role.getKey(), one)))
            .toList(),
        Fields.each(json, "/unreserved_resources_full").stream()
            .map(one -> new Resource("*", one))
            .toList(),
        Fields.text(json, "/master_hostname"));
  }

  /** Only this, for the first survey, which comes before the agent's identity can be checked. */
  static HostPath readCgroupsRoot(JsonApi agent) throws IOException {
    return cgroupsRoot(agent.get("/state", Fields.of("flags.cgroups_root")));
  }

  private static HostPath cgroupsRoot(JsonNode json) throws IOException {
    if (!json.at("/flags/cgroups_root").isString()) {
      return RunLayout.USUAL_CGROUPS_ROOT;
    }
    String text = Fields.text(json, "/flags/cgroups_root");
    String relative = text.replaceFirst("^/+", "");
    if (relative.isEmpty() || HostPath.of(relative).names().contains(HostPath.DOT_DOT)) {
      throw new IOException(
          "the agent's cgroups_root, \"" + text + "\", is no directory below a hierarchy");
    }
    return HostPath.of(relative);
  }

  private static Set<String> tasks(JsonNode json) {
    var ids = new HashSet<String>();
    for (JsonNode framework : Fields.each(json, "/frameworks")) {
      for (JsonNode executor : Fields.each(framework, "/executors")) {
        ids.add(Fields.text(executor, "/id"));
        for (String list : List.of("/tasks", "/queued_tasks")) {
          Fields.each(executor, list).forEach(task -> ids.add(Fields.text(task, "/id")));
        }
      }
    }
    return ids;
  }

  boolean runs(String instance) {
    return tasks.stream().anyMatch(task -> isTaskOf(instance, task));
  }

  /** Marathon names a task after its instance, with a container's name or a count after a dot. */
  static boolean isTaskOf(String instance, String task) {
    return !instance.isEmpty() && (task + ".").startsWith(instance + ".");
  }

  /** False if it has no reservation for the role, and also if it hides them from the caller. */
  boolean shows(String role) {
    return roles.filter(shown -> shown.contains(role)).isPresent();
  }

  private static Map<String, String> executors(JsonNode json, String pointer) {
    var names = new HashMap<String, String>();
    for (String list : List.of("/frameworks", "/completed_frameworks")) {
      for (JsonNode framework : Fields.each(json, list)) {
        for (JsonNode executor : Fields.each(framework, pointer)) {
          names.put(Fields.text(executor, "/container"), Fields.text(executor, "/id"));
        }
      }
    }
    return names;
  }

  static Duration duration(String text) throws IOException {
    Matcher duration = DURATION.matcher(text);
    Double unit = duration.matches() ? SECONDS.get(duration.group(2)) : null;
    if (unit == null) {
      throw new IOException("the agent's gc_delay, \"" + text + "\", is not a duration");
    }
    double seconds = Math.ceil(Double.parseDouble(duration.group(1)) * unit);
    return Duration.ofSeconds(Math.min((long) seconds, LONGEST_SECONDS));
  }
}
