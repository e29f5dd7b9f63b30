package io.sandsweep.plugin.status;

import io.sandsweep.model.Unanswered;
import io.sandsweep.plugin.cluster.ClusterStatus;
import io.sandsweep.plugin.cluster.ClusterStatus.Blind;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.util.Text;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code status} answers. These fields are JSON that stays compatible.
 *
 * @param unknown why {@code known} is false
 * @param unselected the nodes that sandsweep's DaemonSet does not select, which no other field
 *     counts
 */
record StatusReport(
    int version,
    boolean known,
    @Nullable String unknown,
    int nodes,
    List<Open> findings,
    List<Blind> blind,
    List<SharedHolder> sharedHolders,
    List<NodeState> nodeStates,
    List<String> unselected,
    List<Unanswered> unanswered) {
  record SharedHolder(String node, String holder, List<String> sandboxes) {}

  static StatusReport of(
      ClusterStatus status,
      List<NodeState> states,
      List<String> unselected,
      List<Unanswered> unanswered) {
    boolean known = status.blind().isEmpty();
    return new StatusReport(
        Output.VERSION,
        known,
        known ? null : "there is no status for " + Text.count(status.blind().size(), "node"),
        status.nodes(),
        status.findings(),
        status.blind(),
        HolderGroup.of(status.findings()).stream()
            .filter(HolderGroup::isShared)
            .map(it -> new SharedHolder(it.node(), it.holder(), it.sandboxes()))
            .toList(),
        states,
        unselected,
        unanswered);
  }

  static StatusReport unknown(String reason) {
    return new StatusReport(
        Output.VERSION,
        false,
        reason,
        0,
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of());
  }

  /** It is about what is stuck, which a user who may not exec can read too. */
  int exitCode() {
    if (!known) {
      return Exit.CANNOT_KNOW;
    }
    return findings.isEmpty() ? Exit.DONE : Exit.SOMETHING_LEFT;
  }
}
