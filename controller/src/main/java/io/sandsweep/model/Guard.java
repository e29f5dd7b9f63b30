package io.sandsweep.model;

import com.fasterxml.jackson.annotation.JsonProperty;

/** A doubt that stops a step, and that only an operator can settle. The names are in the JSON. */
public enum Guard {
  /**
   * The orchestrator cannot say that the sandbox has ended. On Kubernetes, it may be a static pod.
   */
  @JsonProperty("MayStillRun")
  MAY_STILL_RUN,
  /** The kubelet finds an in-tree volume's device only through a mount of the pod. */
  @JsonProperty("InTreeBind")
  IN_TREE_BIND,
  /**
   * A CSI driver has not unpublished a volume, and the kubelet needs the volume's record to ask.
   */
  @JsonProperty("RecordKept")
  RECORD_KEPT
}
