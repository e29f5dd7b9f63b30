package io.sandsweep.orchestrator;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.HostPath;
import java.io.IOException;

/** An orchestrator's own options, as a picocli mixin, and the way from them to the orchestrator. */
public interface OrchestratorOptions {

  /** As {@code --orchestrator} spells it. */
  String name();

  /** On a host thread. Succeeds on any machine, since {@code why} needs no orchestrator. */
  Layout layout(HostPath cgroupRoot);

  /**
   * On a host thread. Fails with one line that names the option, unless the layout is really there.
   */
  void check(Layout layout) throws IOException;

  /** Makes no request yet. */
  Orchestrator connect(String nodeName, Layout layout) throws IOException;

  static void requireDirectory(String option, HostPath path) throws IOException {
    try {
      Directory.at(path).close();
    } catch (SystemCallException failure) {
      throw new IOException(option + ": " + failure.getMessage(), failure);
    }
  }
}
