package io.sandsweep.model.text;

import io.sandsweep.model.Guard;

/** Says what a guard protects, and what it costs to lift it. */
public final class GuardText {
  private GuardText() {}

  public static String of(Guard guard) {
    return switch (guard) {
      case MAY_STILL_RUN ->
          "This may be a static pod, which can run without being in the API. If it is still meant to run, lifting this guard takes its volumes and files away, and those of in-tree devices too.";
      case IN_TREE_BIND ->
          "The kubelet needs one of the pod's mounts to find and detach an in-tree device. If you lift this guard, the device stays attached until you detach it by hand.";
      case RECORD_KEPT ->
          "A CSI driver has not unpublished one of the pod's volumes. If you lift this guard, the volume's vol_data.json goes with the pod's directory, and the kubelet can never ask the driver again.";
    };
  }
}
