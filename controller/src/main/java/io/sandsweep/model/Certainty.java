package io.sandsweep.model;

/** How well a cause is known, the best first. Within a {@link Stage}, the best one is reported. */
public enum Certainty {
  /** sandsweep has seen the obstacle itself. */
  SEEN,
  /** It follows from facts that do not fit together. */
  DEDUCED,
  /** The kubelet has said so. */
  REPORTED,
  /** All that is known is that the stage has not ended. */
  ASSUMED
}
