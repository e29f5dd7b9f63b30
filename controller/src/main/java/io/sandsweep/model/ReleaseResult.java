package io.sandsweep.model;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;

/** What {@code release} answers. {@code path} is where the volume is staged. */
public record ReleaseResult(
    int version, String driver, String handle, String path, State result, List<String> reasons) {
  public enum State {
    /** Every check has passed, and nothing was changed. */
    POSSIBLE,
    RELEASED,
    REFUSED,
    FAILED,
    /** A pod may have got the volume while its driver unstaged it. */
    CONTESTED,
    UNKNOWN;

    @JsonValue
    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
