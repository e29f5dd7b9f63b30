package io.sandsweep.plugin.api;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;

/** Runs a program in a container through {@code pods/exec}, with no shell and no input. */
public interface PodExec {
  record Call(
      String namespace,
      String pod,
      String container,
      List<String> command,
      Duration timeout,
      Limit limit) {}

  /** What a call's timeout applies to. */
  enum Limit {
    WHOLE_RUN,
    /** For an output of any length. */
    EACH_SILENCE
  }

  /**
   * Returns the program's exit code. The program is not stopped when this gives up: the API has no
   * way to do that.
   */
  int run(Call call, OutputStream stdout, OutputStream stderr) throws IOException;
}
