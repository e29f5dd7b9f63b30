package io.sandsweep.sandbox.status;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events that an agent has left open, so that the next agent can go on with them or end them.
 */
public interface OpenEvents {
  /**
   * One event of a finding.
   *
   * @param gist a hash of the {@link Finding#gist}
   * @param time the event's own, from which its name is made
   * @param onNode whether it is on the Node, because its pod's namespace turned it away
   */
  record Entry(
      String key,
      String gist,
      Reason reason,
      @Nullable Subject subject,
      String path,
      Instant since,
      Instant time,
      boolean onNode) {}

  /** What the last agent saved. */
  List<Entry> inherited();

  /** Does not block. */
  void save(List<Entry> open);
}
