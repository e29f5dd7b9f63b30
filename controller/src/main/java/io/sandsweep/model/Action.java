package io.sandsweep.model;

import java.util.Locale;

/** The kinds of change that sandsweep makes. */
public enum Action {
  /** Puts a marker in place, which makes the orchestrator put off a volume's teardown. */
  PROTECT,
  UNPROTECT,
  /** Cuts a mount's propagation, so that unmounting below it reaches nothing outside. */
  ISOLATE,
  /** Detaches the loop device that locks a raw block volume's bind. */
  DETACH_LOOP,
  UNMOUNT,
  /** Hides a mount that has to stay under an empty, read-only one, where no deletion reaches it. */
  COVER,
  /** Detaches a held tmpfs that the orchestrator itself made. */
  DETACH_TMPFS,
  REMOVE_CGROUP,
  QUARANTINE,
  /** Writes back the orchestrator's record of a volume. */
  RESTORE_RECORD,
  REMOVE_DIRECTORY,
  LAZY,
  FORCE,
  KILL,
  /** Asks a volume's driver to undo what it did for the sandbox. */
  UNPUBLISH;

  /** Whether it can hurt, and so needs a read of its own and is reported. */
  public boolean escalates() {
    return needsAllowing() || this == COVER;
  }

  /** Whether {@code --allow} can name it. */
  public boolean needsAllowing() {
    return this == LAZY || this == FORCE || this == KILL || this == UNPUBLISH;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
