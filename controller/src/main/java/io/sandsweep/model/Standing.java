package io.sandsweep.model;

import java.util.Locale;

/** What the orchestrator thinks of a sandbox. */
public enum Standing {
  /** It runs, is starting, or is kept on purpose. */
  WANTED,
  /** Still listed, but over. */
  ENDING,
  /** Not listed. */
  GONE,
  UNKNOWN;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
