package io.sandsweep.model;

/** The orchestrator that a node belongs to. */
public enum Platform {
  KUBERNETES("pod"),
  NOMAD("allocation"),
  MESOS("container");

  private final String noun;

  Platform(String noun) {
    this.noun = noun;
  }

  /** What its users call a sandbox. */
  public String noun() {
    return noun;
  }
}
