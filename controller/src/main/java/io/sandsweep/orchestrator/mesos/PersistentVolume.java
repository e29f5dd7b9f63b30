package io.sandsweep.orchestrator.mesos;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One persistent volume on this agent, as the disk, the agent and Marathon see it together.
 *
 * @param app empty unless Marathon made it
 * @param path null where the directory cannot be told
 * @param bytes null where the directory cannot be read
 * @param instance the task or pod instance that holds it in Marathon, or empty
 * @param duplicates the app's other volumes of the same name, where it or they are left over
 * @param steps in order: what brings its task back, and then, as a last resort, what erases it
 */
public record PersistentVolume(
    String id,
    String role,
    String app,
    State state,
    @Nullable String path,
    @Nullable Long bytes,
    String instance,
    List<String> duplicates,
    String advice,
    List<Step> steps) {

  /** Whether it is left over, and its app has another volume of the same name. */
  boolean isDuplicate() {
    return state.isLeftOver() && !duplicates.isEmpty();
  }

  public enum State {
    IN_USE,
    /** Kept on purpose, for an instance that is not running. */
    STOPPED,
    /** Held by a task that waits for an earlier id of this agent. */
    UNREACHABLE,
    /** Reserved by Marathon, which lists no instance for it. */
    UNCLAIMED,
    UNKNOWN_TO_AGENT,
    /** Reserved and not in use, and its framework was not asked. */
    RESERVED;

    @JsonValue
    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }

    boolean isLeftOver() {
      return this == UNREACHABLE || this == UNCLAIMED || this == UNKNOWN_TO_AGENT;
    }
  }

  /** {@code command} is for bash. */
  public record Step(String title, String command, boolean erasesData) {}
}
