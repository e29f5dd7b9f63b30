package io.sandsweep.model;

import java.util.Locale;

/** How a holder keeps a mount, a directory or a cgroup from going. */
public enum HolderKind {
  FILE,
  CWD,
  ROOT,
  PROGRAM,
  MAP,
  SOCKET,
  LOOP,
  SWAP,
  OVERLAY,
  MOUNT,
  /** A copy of the mount, in a namespace that the host's unmounts do not reach. */
  COPY,
  NAMESPACE,
  TASK,
  /** The host has the same filesystem mounted at another path. */
  REFERENCE,
  /** A device-mapper or RAID device that is built on the volume's. */
  DEVICE,
  /** It is tied to the sandbox, and what it holds cannot be seen. */
  UNSEEN;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The others let the unmount succeed, and keep the filesystem and its device in use. */
  public boolean makesBusy() {
    return switch (this) {
      case OVERLAY, COPY, NAMESPACE, REFERENCE, DEVICE, UNSEEN -> false;
      default -> true;
    };
  }
}
