package io.sandsweep.orchestrator.nomad;

import io.sandsweep.util.Fields;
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
              "Job.TaskGroups.EphemeralDisk.Sticky",
              "Job.TaskGroups.EphemeralDisk.Migrate")
          // Tasks have only a few states. A group that is left out has an unknown disk, which is
          // kept.
          .sampling(16, "TaskStates")
          .sampling(1000, "Job.TaskGroups");

  /** A job's author chooses the name. */
  private static final int NAME_CHARS = 256;

  /** Whether the job asks for {@code alloc/data} and {@code local} to outlive the allocation. */
  enum Disk {
    STICKY,
    EPHEMERAL,
    UNKNOWN
  }

  static Allocation of(JsonNode json) {
    return new Allocation(
        Fields.text(json, "/ID"),
        Fields.text(json, "/Namespace") + "/" + Fields.text(json, "/Name", NAME_CHARS),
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
