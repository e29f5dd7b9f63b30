package io.sandsweep.sandbox;

import java.util.Locale;

/** The kinds of change that sandsweep makes. */
public enum Action {
  /** Cuts a mount's propagation, so that unmounting below it reaches nothing outside. */
  ISOLATE,
  UNMOUNT,
  REMOVE_CGROUP,
  QUARANTINE,
  REMOVE_DIRECTORY;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
