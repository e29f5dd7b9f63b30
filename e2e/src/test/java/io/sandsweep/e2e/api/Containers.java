package io.sandsweep.e2e.api;

import java.util.List;
import java.util.function.Consumer;

/** What stands behind {@code pods/exec} of one pod. Each call has a thread of its own. */
public interface Containers {
  // An archive is no text, and no two answers are ever compared.
  @SuppressWarnings("ArrayRecordComponent")
  record Output(int exitCode, byte[] out, String err) {}

  Output exec(List<String> command);

  /** For one that sends its standard error as it comes, and leaves that out of its output. */
  default Output exec(List<String> command, Consumer<String> errors) {
    return exec(command);
  }
}
