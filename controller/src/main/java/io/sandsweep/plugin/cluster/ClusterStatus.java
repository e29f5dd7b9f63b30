package io.sandsweep.plugin.cluster;

import io.sandsweep.model.Mode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is stuck across a cluster, and where that cannot be told. All its text is inert.
 *
 * @param nodes how many were looked at
 * @param findings oldest first
 */
public record ClusterStatus(
    int nodes, List<Open> findings, List<Blind> blind, List<NodeMode> modes) {

  /**
   * A finding that no agent has called resolved.
   *
   * @param sandbox null if it is about the node
   * @param count more than 1 for a summary
   * @param confirmed false if it was last heard of before the node's agent started, or long ago
   * @param process that of the first holder; empty if there is none
   * @param message the event's note
   * @param command shows more; null if the node has no agent to run it
   */
  public record Open(
      String node,
      String reason,
      String cause,
      @Nullable String sandbox,
      int count,
      Instant since,
      boolean confirmed,
      String holder,
      String process,
      String message,
      String summary,
      String advice,
      @Nullable String command) {}

  /**
   * A node's mode, as far as the API tells it.
   *
   * @param label the value of its mode label, valid or not
   * @param inForce null if it has no agent, or one that does not say how it is configured
   */
  public record NodeMode(String node, @Nullable String label, @Nullable Mode inForce) {}

  /** A node on which more may be stuck than is listed. */
  public record Blind(String node, String reason) {}
}
