package io.sandsweep.sandbox;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.util.HostPath;

/** What came of one try at one step. */
public sealed interface Outcome {
  Action action();

  HostPath path();

  /**
   * The call succeeded.
   *
   * @param bytes freed by a removal, or moved to the quarantine
   * @param detail for a quarantine step, the entry that it made
   */
  record Done(Action action, HostPath path, long bytes, String detail) implements Outcome {}

  record Failed(Action action, HostPath path, Errno errno, String message) implements Outcome {}
}
