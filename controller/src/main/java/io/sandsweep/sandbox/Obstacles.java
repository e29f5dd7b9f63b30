package io.sandsweep.sandbox;

import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Set;

/**
 * What the orchestrator can never clear by itself from a sandbox that is over. These do not wait
 * for the grace, which is the orchestrator's turn at its own mounts.
 *
 * @param foreignMounts the ids of the mounts that somebody else made in or on its volumes, of their
 *     {@link StagedCopies}, and of those that cover stranded files
 * @param ownTmpfs the ids of the orchestrator's own tmpfs mounts that have no mount below. One is
 *     an obstacle while it is held, and may then be detached, since it has no disk to lose.
 * @param files those that must move to the quarantine
 */
public record Obstacles(
    Set<Integer> foreignMounts, Set<Integer> ownTmpfs, List<Part> files, List<LostRecord> records) {
  public static final Obstacles NONE = new Obstacles(Set.of(), Set.of(), List.of(), List.of());

  /**
   * A file without which the orchestrator cannot release a volume.
   *
   * @param source where the content comes from, as a phrase
   */
  public record LostRecord(HostPath path, String content, String source) {}
}
