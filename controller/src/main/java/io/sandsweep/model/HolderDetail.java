package io.sandsweep.model;

import io.sandsweep.util.HostPath;

/** What there is to add for some kinds of holder. */
public sealed interface HolderDetail {
  /** The thread has descriptors or directories of its own, which its process does not show. */
  record InThread(int id) implements HolderDetail {}

  record OfLoop(HostPath device) implements HolderDetail {}

  /** {@code isResolved} is false for a layer whose path leads nowhere, and may mean this place. */
  record OfOverlay(HostPath point, boolean isResolved) implements HolderDetail {}

  /** The holder's path starts at a mount that is in no table. */
  enum ThroughDetachedMount implements HolderDetail {
    FOUND,
    /** The directory has too many files to search. */
    NOT_RULED_OUT
  }

  /** A namespace has no process, and lives because {@code file} is open or mounted. */
  record KeptBy(HostPath file, boolean isBind) implements HolderDetail {}

  /** Why it is not known what a process holds. */
  enum Unseen implements HolderDetail {
    LINKS,
    TABLE_TOO_LARGE,
    PART_OF_TABLE
  }

  /**
   * Why a process does not run or end, as told by the thread that shows it best.
   *
   * @param state the kernel's letter
   * @param waitChannel the kernel function that the thread sleeps in; empty if unknown
   */
  record TaskState(Condition condition, int thread, String state, String waitChannel)
      implements HolderDetail {
    /** The worst first. */
    public enum Condition {
      /** It has been killed or is exiting, and a thread waits where no signal reaches. */
      UNKILLABLE,
      FROZEN,
      /** It waits in the kernel, which may be for a moment only. */
      BLOCKED
    }
  }
}
