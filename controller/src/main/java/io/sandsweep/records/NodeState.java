package io.sandsweep.records;

import io.sandsweep.model.Mode;
import org.jspecify.annotations.Nullable;

/**
 * How far a node's records can be taken for the present.
 *
 * @param mode null if no controller has said
 * @param unknown why they are not being kept up; null if they are
 */
public record NodeState(String name, @Nullable Mode mode, @Nullable String unknown) {
  public static NodeState stopped(String name) {
    return new NodeState(name, null, "no controller is running, so this is what was last saved");
  }
}
