package io.sandsweep.reconcile.plan;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.sandbox.Part;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A close look at one sandbox that is over: all that a plan needs to know about the node. */
public sealed interface Inspection {

  /** The orchestrator tears most sandboxes down within the grace, so they never need one. */
  record NotMade() implements Inspection {}

  record Failed(String why) implements Inspection {}

  /**
   * What was found.
   *
   * @param tasks some of the processes that run in it
   * @param users mounts elsewhere whose source is in its directory, or a process that may have one
   * @param occupants null unless the directory's removal was near enough to look for them
   */
  record Made(
      List<Part> parts,
      UnmountOrder unmounts,
      List<Cgroup> cgroups,
      List<Holder> tasks,
      List<Holder> users,
      @Nullable Occupants occupants,
      MountSharing sharing)
      implements Inspection {

    public Made with(UnmountOrder other) {
      return new Made(parts, other, cgroups, tasks, users, occupants, sharing);
    }

    public boolean hasTasks() {
      return !tasks.isEmpty() || cgroups.stream().anyMatch(Cgroup::populated);
    }
  }

  /**
   * Processes that stand in the plain directory, or hold a copy of one of its former mounts.
   *
   * @param hidden processes that are tied to it, and of which the kernel shows too little to tell
   */
  record Occupants(List<Holder> holders, List<Holder> hidden) {}
}
