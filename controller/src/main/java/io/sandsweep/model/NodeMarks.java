package io.sandsweep.model;

/** What the agent and the plugin both look for in a Node object. */
public final class NodeMarks {
  public static final String MODE_LABEL = "sandsweep/mode";
  public static final String STUCK_CONDITION = "SandboxTeardownStuck";

  private NodeMarks() {}

  /** How volumesInUse and volumesAttached spell a CSI volume. */
  public static String uniqueName(Volume volume) {
    return "kubernetes.io/csi/" + volume.driver() + "^" + volume.handle();
  }
}
