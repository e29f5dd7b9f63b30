package io.sandsweep.model;

import java.util.List;

/** What a process does for the node. Only an {@link Ordinary} one may simply be stopped. */
public sealed interface ProcessRole {
  record Ordinary() implements ProcessRole {}

  /** The kubelet, or the agent of Nomad or Mesos. */
  record NodeAgent() implements ProcessRole {}

  /** The container runtime, or one of its shims. */
  record ContainerRuntime() implements ProcessRole {}

  /** The node's first process. */
  record Init() implements ProcessRole {}

  /** A CSI driver's node plugin. */
  record StorageDriver() implements ProcessRole {}

  /** A FUSE daemon. {@code users} names the sandboxes that are known to have its filesystem. */
  record FilesystemDaemon(List<String> users) implements ProcessRole {}
}
