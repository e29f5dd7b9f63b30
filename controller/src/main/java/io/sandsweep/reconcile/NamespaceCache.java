package io.sandsweep.reconcile;

import io.sandsweep.linux.MountTable;
import io.sandsweep.linux.Namespaces;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the namespaces when they are first asked for, so that one look at the node does so once.
 */
final class NamespaceCache {
  private final MountTable host;
  private @Nullable Namespaces inhabited;
  private @Nullable Namespaces all;

  NamespaceCache(MountTable host) {
    this.host = host;
  }

  /** Reads every descriptor on the node. */
  Namespaces all() throws IOException {
    if (all == null) {
      inhabited = null;
      all = Namespaces.read(host);
    }
    return all;
  }

  /** At least those that have a process. */
  Namespaces inhabited() throws IOException {
    if (all != null) {
      return all;
    }
    if (inhabited == null) {
      inhabited = Namespaces.readInhabited(host);
    }
    return inhabited;
  }
}
