package io.sandsweep.orchestrator;

import io.sandsweep.linux.Location;
import io.sandsweep.linux.Mount;
import io.sandsweep.linux.MountTable;
import io.sandsweep.linux.Namespaces;
import io.sandsweep.linux.Proc;
import io.sandsweep.sandbox.Survey;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** An agent in a mount namespace of its own can have mounts where this one shows directories. */
public final class HiddenMounts {
  private HiddenMounts() {}

  /** Says so, if a process with one of these command names has a sandbox mount that we lack. */
  public static Optional<String> of(
      String agent, Set<String> commands, Survey survey, Namespaces namespaces) throws IOException {
    for (Namespaces.Namespace other : namespaces.others()) {
      Map<Location, Mount> unseen = sandboxMounts(survey, other.table());
      // A container's namespace has mounts of its own, and holds the agent's helpers: but the
      // agent alone sees the sandboxes under the same paths as we do.
      unseen.values().removeIf(mount -> !isAtItsHostPath(mount, survey, other.table()));
      if (unseen.isEmpty()) {
        continue;
      }
      Optional<Proc> process =
          other.processes().stream().filter(each -> commands.contains(each.command())).findFirst();
      if (process.isPresent()) {
        // Our table from before the agent's was read, and from after: sandboxes come and go.
        unseen.keySet().removeAll(sandboxMounts(survey, survey.table()).keySet());
        unseen.keySet().removeAll(sandboxMounts(survey, MountTable.read()).keySet());
        if (!unseen.isEmpty()) {
          int pid = process.get().pid();
          return Optional.of(
              "%s (pid %d) has mounts that this mount namespace lacks, such as %s; set --host-namespace to /proc/%d/ns/mnt"
                  .formatted(agent, pid, unseen.values().iterator().next().point(), pid));
        }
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
