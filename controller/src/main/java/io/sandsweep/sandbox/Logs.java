package io.sandsweep.sandbox;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;

/** Where an orchestrator writes its sandboxes' logs. It reads, on host threads. */
public interface Logs {
  HostPath KEPT_DIRECTORY = HostPath.of("sandsweep-logs");

  /**
   * One file of a log.
   *
   * @param path relative to {@link #base}
   * @param stream what the file is a piece of, such as one run of one container
   * @param position a rotation puts a file after those with a smaller one
   */
  record File(HostPath path, String stream, long position) {}

  /** {@code name} is the id where the node does not tell it. */
  record Source(String id, String name, List<File> files) {}

  /** The agent's own directory. Everything below it may be a sandbox's to change. */
  HostPath base();

  /** Where the links go: out of the agent's way, and if possible on the logs' mount. */
  HostPath keptIn() throws IOException;

  /**
   * Whether they are kept without being asked for, and in mode observe too. That is right where the
   * orchestrator's users have nothing else that outlives the sandbox.
   */
  default boolean areKeptByDefault() {
    return false;
  }

  /** Every name that looks like a log, whatever is behind it. Follows no symlink or mount. */
  List<Source> find(Directory base) throws IOException;
}
