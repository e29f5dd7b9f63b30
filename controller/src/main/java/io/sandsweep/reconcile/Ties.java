package io.sandsweep.reconcile;

import io.sandsweep.linux.Holder;
import io.sandsweep.store.Detached;
import java.util.List;
import java.util.Map;

/**
 * How a sandbox's mounts are tied to the rest of the node: what an escalation would reach, and what
 * an earlier one has left. The maps are filled only when one may be taken.
 *
 * @param copies by mount id, the ids of that mount's copies in every namespace, and its own
 * @param sharers by device with a server, how others use it; empty text if nobody does
 */
record Ties(
    Map<Integer, List<Integer>> copies, Map<String, String> sharers, List<Unreleased> unreleased) {
  static final Ties NONE = new Ties(Map.of(), Map.of(), List.of());

  /** {@code holders} is empty if only the kernel's word shows that it lives on. */
  record Unreleased(Detached mount, List<Holder> holders) {}
}
