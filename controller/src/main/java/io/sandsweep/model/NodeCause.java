package io.sandsweep.model;

import static io.sandsweep.model.Reason.DYING_CGROUPS;
import static io.sandsweep.model.Reason.LEAKED_NETWORK_NAMESPACE;
import static io.sandsweep.model.Reason.LEAKED_POD_MOUNT;
import static io.sandsweep.model.Reason.LEAKED_PROCESS;
import static io.sandsweep.model.Reason.LEAKED_RUNTIME_MOUNT;
import static io.sandsweep.model.Reason.LOGS_NOT_KEPT;
import static io.sandsweep.model.Reason.MOUNT_STACK;
import static io.sandsweep.model.Reason.MOUNT_TABLE_FULL;
import static io.sandsweep.model.Stage.GARBAGE_COLLECTION;
import static io.sandsweep.model.Stage.NONE;
import static io.sandsweep.model.Stage.UNSTAGE;

import io.sandsweep.util.HostPath;
import java.util.List;

/** Something has been left behind on the node, outside any sandbox's directory. */
public sealed interface NodeCause extends Cause {
  /** A mount is named after a pod that is over, or binds a part of its directory. */
  @Rank(reason = LEAKED_POD_MOUNT, stage = UNSTAGE)
  record PodMountLeft(boolean isRawBlockBind) implements NodeCause {}

  @Rank(reason = LEAKED_RUNTIME_MOUNT, stage = GARBAGE_COLLECTION)
  record RuntimeMountLeft() implements NodeCause {
    @Override
    public Cause whenHeld() {
      return new ContainerCause.RuntimeMountHeld();
    }
  }

  /** A mount shows a container's {@code layer}, which the runtime has removed. */
  @Rank(reason = LEAKED_RUNTIME_MOUNT, stage = GARBAGE_COLLECTION)
  record LayerMountLeft(HostPath layer) implements NodeCause {}

  @Rank(reason = LEAKED_NETWORK_NAMESPACE, stage = GARBAGE_COLLECTION)
  record NetworkNamespaceLeft() implements NodeCause {}

  /** The holder is a shim whose containers have gone. */
  @Rank(reason = LEAKED_PROCESS, stage = GARBAGE_COLLECTION)
  record ShimLeft() implements NodeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.killHolders();
    }
  }

  /** The holders are an executor of Nomad or Mesos whose sandbox is over, and its children. */
  @Rank(reason = LEAKED_PROCESS, stage = GARBAGE_COLLECTION)
  record ExecutorLeft() implements NodeCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.killHolders();
    }
  }

  /** Stands for leaks of one {@code kind} that are too many to report one by one. */
  @Rank(reason = LEAKED_RUNTIME_MOUNT, stage = NONE)
  record ManyLeaks(Cause kind, int count, HostPath example) implements NodeCause {
    @Override
    public Reason reason() {
      return kind.reason();
    }

    @Override
    public List<Remedy> remedies(Situation situation) {
      return kind.remedies(situation);
    }
  }

  @Rank(reason = MOUNT_STACK, stage = NONE)
  record MountStack(int layers, NodeCounts counts) implements NodeCause {}

  @Rank(reason = MOUNT_TABLE_FULL, stage = NONE)
  record MountTableFull(NodeCounts counts) implements NodeCause {}

  @Rank(reason = DYING_CGROUPS, stage = NONE)
  record ManyDyingCgroups(long dying, long visible) implements NodeCause {}

  /**
   * Logs that should be kept will be deleted with their sandbox.
   *
   * @param error the system's own words; empty where no call has failed
   */
  @Rank(reason = LOGS_NOT_KEPT, stage = NONE)
  record LogsNotKept(Obstacle obstacle, String error) implements NodeCause {
    public enum Obstacle {
      OTHER_MOUNT,
      NOT_A_FILE,
      TOO_MANY,
      NOT_WATCHED,
      FAILED_CALL
    }
  }
}
