package io.sandsweep.orchestrator.nomad;

import io.sandsweep.orchestrator.Fields;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * What matters of an allocation that Nomad lists.
 *
 * @param name "namespace/job.group[index]"
 * @param status its ClientStatus
 * @param stopping whether the servers want it stopped
 * @param taskRuns whether any of its tasks is not dead; a poststop task runs after the main one
 * @param previous the allocation that it replaces, or empty
 */
record Allocation(
    String id,
    String name,
    String status,
    boolean stopping,
    boolean taskRuns,
    String previous,
    Disk disk) {
  static final Fields FIELDS =
      Fields.of(
          "ID",
          "Name",
          "Namespace",
          "ClientStatus",
          "DesiredStatus",
          "PreviousAllocation",
          "TaskGroup",
          "TaskStates.*.State",
          "Job.TaskGroups.Name",
          "Job.TaskGroups.EphemeralDisk");

  /** Whether the job asks for {@code alloc/data} and {@code local} to outlive the allocation. */
  enum Disk {
    STICKY,
    EPHEMERAL,
    UNKNOWN
  }

  static List<Allocation> listOf(JsonNode json) throws IOException {
    List<Allocation> all = json.valueStream().map(Allocation::of).toList();
    if (!json.isArray() || all.stream().anyMatch(each -> each.id.isEmpty())) {
      throw new IOException("the answer is not a list of allocations");
    }
    return all;
  }

  private static Allocation of(JsonNode json) {
    return new Allocation(
        Fields.text(json, "/ID"),
        Fields.text(json, "/Namespace") + "/" + Fields.text(json, "/Name"),
        Fields.text(json, "/ClientStatus"),
        Set.of("stop", "evict").contains(Fields.text(json, "/DesiredStatus")),
        Fields.each(json, "/TaskStates").stream()
            .anyMatch(task -> !Fields.text(task, "/State").equals("dead")),
        Fields.text(json, "/PreviousAllocation"),
        disk(json));
  }

  private static Disk disk(JsonNode json) {
    for (JsonNode group : Fields.each(json, "/Job/TaskGroups")) {
      JsonNode disk = group.path("EphemeralDisk");
      if (group.path("Name").equals(json.path("TaskGroup")) && disk.path("Sticky").isBoolean()) {
        boolean kept = disk.path("Sticky").booleanValue() || disk.path("Migrate").asBoolean(false);
        return kept ? Disk.STICKY : Disk.EPHEMERAL;
      }
    }
    return Disk.UNKNOWN;
  }

  /** Not {@code lost}: that is the servers' guess, and its tasks may still run. */
  boolean isFinished() {
    return (status.equals("complete") || status.equals("failed")) && !taskRuns;
  }

  boolean isMeantToRun() {
    return !stopping && !Set.of("complete", "failed", "lost").contains(status);
  }
}
