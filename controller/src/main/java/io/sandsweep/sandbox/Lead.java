package io.sandsweep.sandbox;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.util.HostPath;

/** Where to search for the holders behind a {@link Symptom}, once it has lasted. */
public sealed interface Lead {
  /** A mount that the host still has. */
  record Mounted(Mount mount) implements Lead {}

  /** A filesystem that the host had mounted, in this directory among other places. */
  record Unmounted(HostPath directory, Location source) implements Lead {}

  /** The same, for one that sandsweep has never seen mounted, so its device is not known. */
  record NeverSeen(HostPath directory) implements Lead {}
}
