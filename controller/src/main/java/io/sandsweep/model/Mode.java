package io.sandsweep.model;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** Whether sandsweep changes the node. */
public enum Mode {
  /** Decides everything as {@link #CLEAN} does, and only says so. */
  OBSERVE,
  CLEAN;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static Optional<Mode> parse(String label) {
    return Arrays.stream(values()).filter(mode -> mode.label().equals(label)).findFirst();
  }
}
