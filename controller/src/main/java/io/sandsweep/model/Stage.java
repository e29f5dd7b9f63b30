package io.sandsweep.model;

/** The kubelet's steps in tearing a pod down, in its own order. A blocked one blocks the rest. */
public enum Stage {
  /** Files that would be lost if the teardown went on. They must be saved before all else. */
  DATA,
  /** The kubelet itself must run. */
  KUBELET,
  /** The hooks, the containers, the runtime's sandbox and its network. */
  CONTAINERS,
  /** Each volume's unpublish. */
  VOLUMES,
  CGROUP,
  /** The pod's removal from the API. */
  API,
  DIRECTORY,
  UNSTAGE,
  /** The runtime removes what is left of exited containers, once the pod has left the API. */
  GARBAGE_COLLECTION,
  /** It is no part of a teardown. */
  NONE
}
