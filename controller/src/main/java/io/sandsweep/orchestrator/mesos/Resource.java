package io.sandsweep.orchestrator.mesos;

import io.sandsweep.util.Fields;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One of the agent's resources. Its JSON is kept whole, since the master wants it back so. */
record Resource(String role, JsonNode json) {

  /** Empty unless it is a persistent volume. */
  String persistenceId() {
    JsonNode id = json.at("/disk/persistence/id");
    return id.isString() ? id.stringValue() : "";
  }

  /** Its last refinement. Agents before 1.4 know only the one. */
  private JsonNode reservation() {
    List<JsonNode> stack = Fields.each(json, "/reservations");
    return stack.isEmpty() ? json.path("reservation") : stack.get(stack.size() - 1);
  }

  /** A static reservation is the agent's configuration, and cannot be released. */
  boolean isDynamic() {
    return reservation().isObject() && !Fields.text(reservation(), "/type").equals("STATIC");
  }

  String label(String key) {
    return Fields.each(reservation(), "/labels/labels").stream()
        .filter(label -> Fields.text(label, "/key").equals(key))
        .map(label -> Fields.text(label, "/value"))
        .findFirst()
        .orElse("");
  }

  /** Whether Marathon reserved both for one instance. */
  boolean sharesReservationWith(Resource other) {
    String instance = label("marathon_task_id");
    return equals(other)
        || (!instance.isEmpty()
            && role.equals(other.role)
            && reservation().equals(other.reservation()));
  }

  /** The directory that has a {@code volumes/roles} for it; none on a MOUNT disk. */
  Optional<HostPath> volumesRoot(HostPath workDir) {
    return switch (Fields.text(json, "/disk/source/type")) {
      case "" -> Optional.of(workDir);
      case "PATH" -> Optional.of(workDir.resolve(Fields.text(json, "/disk/source/path/root")));
      default -> Optional.empty();
    };
  }

  /** Empty where that cannot be told, as for a disk that a storage plugin provides. */
  Optional<HostPath> directory(HostPath workDir) {
    if (json.at("/disk/source").has("id") || !persistenceId().matches("[^/\\x00]+")) {
      return Optional.empty();
    }
    String mount = Fields.text(json, "/disk/source/mount/root");
    return mount.isEmpty()
        ? volumesRoot(workDir)
            .map(root -> root.resolve("volumes/roles/" + Text.inert(role).replace('/', ' ')))
            .map(roles -> roles.resolve(persistenceId()))
        : Optional.of(workDir.resolve(mount));
  }

  /** What is left of it once its volume is destroyed. */
  JsonNode withoutVolume() {
    JsonNode copy = json.deepCopy();
    if (copy instanceof ObjectNode resource && copy.path("disk") instanceof ObjectNode disk) {
      disk.remove(List.of("persistence", "volume"));
      resource.remove(disk.isEmpty() ? List.of("shared", "disk") : List.of("shared"));
    }
    return copy;
  }
}
