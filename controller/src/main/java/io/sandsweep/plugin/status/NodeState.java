package io.sandsweep.plugin.status;

import io.sandsweep.model.Mode;
import io.sandsweep.model.doctor.ControllerHealth;
import io.sandsweep.plugin.cluster.ClusterStatus.NodeMode;
import org.jspecify.annotations.Nullable;

/**
 * One node's mode and quarantine. These fields are JSON that stays compatible.
 *
 * @param mode null if neither its agent nor the API tells
 * @param invalidModeLabel the value of a label that is neither mode
 * @param quarantineEntries null unless its agent told
 */
record NodeState(
    String node,
    @Nullable String mode,
    @Nullable String invalidModeLabel,
    @Nullable Integer quarantineEntries) {

  /** A controller that is not ready may not have read its label, so the API's word comes first. */
  static NodeState of(NodeMode listed, @Nullable ControllerHealth controller) {
    String label = listed.label();
    Mode listedMode = listed.inForce();
    String mode = listedMode == null ? null : listedMode.label();
    return new NodeState(
        listed.node(),
        controller != null && (controller.notReady() == null || mode == null)
            ? controller.mode()
            : mode,
        label != null && Mode.parse(label).isEmpty() ? label : null,
        controller == null ? null : controller.quarantineEntries());
  }
}
