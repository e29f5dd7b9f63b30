package io.sandsweep.model;

import static io.sandsweep.model.Certainty.ASSUMED;
import static io.sandsweep.model.Reason.CGROUP_STUCK;
import static io.sandsweep.model.Reason.DIRECTORY_STUCK;
import static io.sandsweep.model.Reason.MOUNT_PINNED;
import static io.sandsweep.model.Reason.TEARDOWN_FAILED;
import static io.sandsweep.model.Reason.UNMOUNT_STUCK;
import static io.sandsweep.model.Stage.CGROUP;
import static io.sandsweep.model.Stage.DIRECTORY;
import static io.sandsweep.model.Stage.NONE;
import static io.sandsweep.model.Stage.VOLUMES;

import io.sandsweep.util.HostPath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A mount, a cgroup or a directory of a sandbox does not go. */
public sealed interface TeardownCause extends Cause {
  /** The first thing that is left of a sandbox. */
  enum Leftover {
    MOUNT(UNMOUNT_STUCK),
    CGROUP(CGROUP_STUCK),
    DIRECTORY(DIRECTORY_STUCK);

    private final Reason reason;

    Leftover(Reason reason) {
      this.reason = reason;
    }
  }

  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record HeldMount() implements TeardownCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      List<Remedy> release = situation.releaseHolders();
      Subject subject = situation.subject();
      if (subject == null || !subject.listed()) {
        return Situation.inOrder(release, situation.cleanIfObserving());
      }
      // What is restarted may take hold again before the kubelet's next try, minutes from now.
      return release.stream().anyMatch(Remedy::isARestart)
          ? Situation.inOrder(List.of(new Remedy.CleanMeanwhile(subject)), release)
          : release;
    }
  }

  /** The kernel says that it is busy, and no holder can be found. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record BusyMount() implements TeardownCause {}

  /** Nothing holds it, and nobody has unmounted it. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES, certainty = ASSUMED)
  record MountLeft(Mode mode) implements TeardownCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      // While the pod is listed, the kubelet keeps asking the driver, which must be failing.
      boolean isListed = situation.subject() != null && situation.subject().listed();
      return Situation.inOrder(
          isListed ? situation.readDriverLog() : List.of(), situation.cleanIfObserving());
    }
  }

  /** Something else has been mounted in or on a volume, and the kubelet never unmounts that. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record MountInVolume() implements TeardownCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.cleanIfObserving();
    }
  }

  /** {@code filesystems} are those on the way to the mount, any of which the call may wait for. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record UnmountHangs(List<Filesystem> filesystems, boolean isInTheTable)
      implements TeardownCause {}

  /** sandsweep has detached it, and its filesystem lives on. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record DetachedInUse() implements TeardownCause {}

  /** Unmounting it would also unmount {@code victim}, which is outside the sandbox. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record SharedMount(HostPath victim) implements TeardownCause {}

  /** The kubelet finds an in-tree volume's device only through this mount. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES, certainty = ASSUMED)
  record InTreeBind() implements TeardownCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.cleanPastAGuard();
    }
  }

  /** The host has unmounted it, and a copy or an overlay still has its filesystem. */
  @Rank(reason = MOUNT_PINNED, stage = VOLUMES)
  record MountPinned() implements TeardownCause {}

  /** A mount elsewhere has the sandbox's own files as its source. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record FilesInUse(Leftover leftover) implements TeardownCause {
    @Override
    public Reason reason() {
      return leftover.reason;
    }
  }

  /** {@code error} is null if it is the holders that cannot be examined. */
  @Rank(reason = UNMOUNT_STUCK, stage = VOLUMES)
  record CannotExamine(Leftover leftover, @Nullable String error) implements TeardownCause {
    @Override
    public Reason reason() {
      return leftover.reason;
    }
  }

  /**
   * {@code crossesFilesystems}: files cannot be renamed into the quarantine from where they are.
   */
  @Rank(reason = TEARDOWN_FAILED, stage = VOLUMES)
  record StepFailed(Action step, String error, boolean crossesFilesystems)
      implements TeardownCause {}

  /** The kernel refuses to remove a cgroup that looks empty. */
  @Rank(reason = CGROUP_STUCK, stage = CGROUP)
  record BusyCgroup() implements TeardownCause {}

  @Rank(reason = CGROUP_STUCK, stage = CGROUP, certainty = ASSUMED)
  record CgroupLeft(Mode mode) implements TeardownCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.cleanIfObserving();
    }
  }

  @Rank(reason = DIRECTORY_STUCK, stage = DIRECTORY)
  record HeldDirectory() implements TeardownCause {}

  /** A directory's retention does not count, for a reason that the orchestrator gives. */
  @Rank(reason = DIRECTORY_STUCK, stage = DIRECTORY)
  record RemovalPaused(String why) implements TeardownCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return situation.clean("--now");
    }
  }

  /** It looks dead and still has a mount, and the orchestrator cannot say that it is over. */
  @Rank(reason = UNMOUNT_STUCK, stage = NONE)
  record MayBeDead(String doubt) implements TeardownCause {
    @Override
    public List<Remedy> remedies(Situation situation) {
      return Situation.inOrder(situation.releaseHolders(), situation.cleanPastAGuard());
    }
  }
}
