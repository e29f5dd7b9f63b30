package io.sandsweep.orchestrator;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Proc;
import io.sandsweep.linux.proc.Processes;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.sandbox.Survey;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** An agent in a mount namespace of its own can have mounts where this one shows directories. */
public final class HiddenMounts {
  private HiddenMounts() {}

  /** Says so, if a privileged process with one of these names has a sandbox mount that we lack. */
  public static Optional<String> of(String agent, Set<String> commands, Survey survey)
      throws IOException {
    for (Proc process : Processes.privilegedElsewhere(commands)) {
      MountTable table = process.mountTable().orElse(null);
      if (table == null) {
        continue;
      }
      Map<Location, Mount> unseen = sandboxMounts(survey, table);
      // A container's namespace has mounts of its own, and holds the agent's helpers: but the
      // agent alone sees the sandboxes under the same paths as we do.
      unseen.values().removeIf(mount -> !isAtItsHostPath(mount, survey, table));
      // Our table from before the agent's was read, and from after: sandboxes come and go.
      unseen.keySet().removeAll(sandboxMounts(survey, survey.table()).keySet());
      if (!unseen.isEmpty()) {
        unseen.keySet().removeAll(sandboxMounts(survey, survey.table().reread()).keySet());
      }
      if (!unseen.isEmpty()) {
        return Optional.of(
            UnknownText.hiddenMounts(
                agent, process.pid(), unseen.values().iterator().next().point()));
      }
    }
    return Optional.empty();
  }

  private static boolean isAtItsHostPath(Mount mount, Survey survey, MountTable table) {
    return survey.table().locate(mount.point()).equals(table.anchorOf(mount));
  }

  private static Map<Location, Mount> sandboxMounts(Survey survey, MountTable table) {
    var mounts = new LinkedHashMap<Location, Mount>();
    survey
        .claimsIn(table)
        .keySet()
        .forEach(mount -> table.anchorOf(mount).ifPresent(anchor -> mounts.put(anchor, mount)));
    return mounts;
  }
}
