package io.sandsweep.sandbox;

import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Optional;

/** Where an orchestrator writes its sandboxes' logs: each has a directory in {@link #base}. */
public interface Logs {
  HostPath KEPT_DIRECTORY = HostPath.of("sandsweep-logs");

  /**
   * One file of a log.
   *
   * @param stream what the file is a piece of, such as one run of one container
   * @param position a rotation puts a file after those with a smaller one
   */
  record File(String stream, long position) {}

  /** A sandbox. {@code name} is the id where the node does not tell it. */
  record Source(String id, String name) {}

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

  /** The sandbox that has the directory with this name in {@link #base}. */
  Optional<Source> sourceAt(HostPath name);

  /** Whether logs may be in or below this path, which is relative to a sandbox's directory. */
  boolean leadsToLogs(HostPath path);

  /** The log that is meant to be at this path, which is relative to a sandbox's directory. */
  Optional<File> fileAt(HostPath path);
}
