package io.sandsweep.reconcile.plan;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.store.Detached;
import java.util.List;
import java.util.Map;

/**
 * How a sandbox's mounts are tied to the rest of the node: what an escalation would reach, and what
 * an earlier one has left. The maps are filled only when one may be taken.
 *
 * @param copies by mount id, the ids of that mount's copies in every namespace, and its own
 * @param sharing by device with a server, whether others use it
 */
public record MountSharing(
    Map<Integer, List<Integer>> copies, Map<String, Sharing> sharing, List<Unreleased> unreleased) {
  public static final MountSharing NONE = new MountSharing(Map.of(), Map.of(), List.of());

  public sealed interface Sharing {}

  public record Alone() implements Sharing {}

  public record Shared(ForceRefusal refusal) implements Sharing {}

  /** {@code holders} is empty if only the kernel's word shows that it lives on. */
  public record Unreleased(Detached mount, List<Holder> holders) {}
}
