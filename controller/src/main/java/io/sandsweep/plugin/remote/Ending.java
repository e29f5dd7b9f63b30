package io.sandsweep.plugin.remote;

import io.sandsweep.util.Text;
import java.util.List;

/**
 * How a node's command ended. {@code errors} are the last lines of its standard error, and are not
 * inert yet.
 */
public record Ending(int exitCode, List<String> errors) {
  private static final int MOST_CHARS = 500;

  /** The last line that a failed command wrote is its reason. */
  public String reason() {
    if (errors.isEmpty()) {
      return "its command exited with " + exitCode;
    }
    String reason = errors.get(errors.size() - 1).replaceFirst("^sandsweep: ", "");
    return Text.inert(reason.substring(0, Math.min(reason.length(), MOST_CHARS)));
  }
}
