package io.sandsweep.store;

import io.sandsweep.model.NodeCause.LogsNotKept;
import io.sandsweep.model.NodeCause.LogsNotKept.Obstacle;
import io.sandsweep.model.text.LogsNotKeptText;
import io.sandsweep.util.HostPath;

/** Why the logs at a path are not kept. */
public record LogTrouble(LogsNotKept cause, HostPath path) {
  static LogTrouble of(Obstacle obstacle, HostPath path) {
    return new LogTrouble(new LogsNotKept(obstacle, ""), path);
  }

  public static LogTrouble of(Obstacle obstacle, HostPath path, Throwable failure) {
    return new LogTrouble(new LogsNotKept(obstacle, String.valueOf(failure.getMessage())), path);
  }

  public LogsNotKeptText text() {
    return new LogsNotKeptText(cause, path);
  }
}
