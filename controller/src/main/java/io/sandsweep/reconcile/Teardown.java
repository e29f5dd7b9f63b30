package io.sandsweep.reconcile;

import io.sandsweep.linux.Cgroup;
import io.sandsweep.linux.Directory;
import io.sandsweep.linux.Errno;
import io.sandsweep.linux.FileType;
import io.sandsweep.linux.HostPath;
import io.sandsweep.linux.SharedRemoval;
import io.sandsweep.linux.SystemCallException;
import io.sandsweep.linux.TreeRemover;
import io.sandsweep.linux.TreeSize;
import io.sandsweep.linux.Unmounter;
import io.sandsweep.sandbox.Action;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Subject;
import io.sandsweep.store.Quarantine;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;

/** The only code that changes a sandbox. It decides nothing, and runs on host threads. */
final class Teardown {
  /** The detail of a removal that had to keep something, and so left the directory standing. */
  static final String IN_PART = "in part";

  private static final int MOUNT_POINT_MODE = 0750;

  private final Quarantine quarantine;
  private final SharedRemoval.Helpers helpers;
  private final InstantSource clock;

  Teardown(Quarantine quarantine, SharedRemoval.Helpers helpers, InstantSource clock) {
    this.helpers = helpers;
    this.quarantine = quarantine;
    this.clock = clock;
  }

  /** Goes on after a failure, with every step that does not depend on the failed one. */
  List<Outcome> run(Attempt attempt) {
    var outcomes = new ArrayList<Outcome>();
    var pinned = new HashSet<Integer>();
    var exposed = new ArrayList<HostPath>();
    for (Step step : attempt.steps()) {
      if (step instanceof Step.Unmount unmount
          && (pinned.contains(unmount.mount().id())
              || exposed.stream().anyMatch(step.path()::isWithin))) {
        pinned.add(unmount.mount().parentId());
        continue;
      }
      if (!attempt.begin(step)) {
        break;
      }
      try {
        outcomes.add(take(step, attempt));
      } catch (IOException failure) {
        Errno errno = Errno.of(failure);
        if (step instanceof Step.Isolate) {
          exposed.add(step.path());
        }
        if (isOvertaken(step, errno)) {
          continue;
        }
        if (step instanceof Step.Unmount unmount) {
          pinned.add(unmount.mount().parentId());
        }
        outcomes.add(
            new Outcome.Failed(
                step.action(), step.path(), errno, String.valueOf(failure.getMessage())));
      }
    }
    return outcomes;
  }

  /**
   * The orchestrator, or the unmount of another view, got there first. The next survey will tell.
   */
  private static boolean isOvertaken(Step step, Errno errno) {
    return errno.equals(Errno.ENOENT)
        || (errno.equals(Errno.EAGAIN) && step.action() != Action.QUARANTINE);
  }

  private Outcome take(Step step, Attempt attempt) throws IOException {
    if (step instanceof Step.MoveToQuarantine move) {
      Quarantine.Entry entry = rescue(move, attempt.subject());
      return new Outcome.Done(step.action(), step.path(), entry.bytes(), entry.entry());
    }
    if (step instanceof Step.RemoveDirectory remove) {
      return new Outcome.Done(
          step.action(), step.path(), remove(remove, attempt), remove.isWhole() ? "" : IN_PART);
    }
    if (step instanceof Step.Isolate isolate) {
      Unmounter.isolate(isolate.mount());
    } else if (step instanceof Step.Unmount unmount) {
      Unmounter.unmount(unmount.mount());
    } else if (step instanceof Step.RemoveCgroup remove) {
      for (Cgroup cgroup : remove.cgroup().leavesFirst().toList()) {
        Cgroup.remove(cgroup.path());
      }
    }
    return new Outcome.Done(step.action(), step.path(), 0, "");
  }

  private Quarantine.Entry rescue(Step.MoveToQuarantine move, Subject owner) throws IOException {
    HostPath name = move.path().name();
    try (Directory base = Directory.at(move.root().parent());
        Directory parent = parentOf(move.path(), base)) {
      boolean isMountPoint =
          move.part().fate() == Fate.RESCUE && parent.statusOf(name).type() == FileType.DIRECTORY;
      Quarantine.Entry entry = quarantine.admit(parent, move.part(), owner, clock.instant());
      if (isMountPoint) {
        // Its absence would say that the orchestrator has finished with the volume.
        parent.makeDirectory(name, MOUNT_POINT_MODE);
      }
      return entry;
    }
  }

  /** Stops at the first part that does not go, so that the records which follow it remain. */
  private long remove(Step.RemoveDirectory step, Attempt attempt) throws IOException {
    long freed = 0;
    try (Directory base = Directory.at(step.path().parent())) {
      for (Part part : step.parts()) {
        TreeRemover.Scope scope =
            part.fate() == Fate.DELETE
                ? TreeRemover.Scope.EVERYTHING_MEASURED
                : TreeRemover.Scope.EMPTY_ONLY;
        try (Directory parent = parentOf(part.path(), base)) {
          if (part.content() != null && holdsMore(parent)) {
            throw new SystemCallException("remove the record in", parent.path(), Errno.ENOTEMPTY);
          }
          TreeRemover.Result result =
              SharedRemoval.remove(
                  parent, part.path().name(), scope, entries -> !attempt.isRevoked(), helpers);
          freed += result.bytes();
          if (!result.left().isEmpty()) {
            throw new SystemCallException(
                "remove", result.left().get(0).path(), result.left().get(0).errno());
          }
        }
      }
    }
    return freed;
  }

  /** A volume's record stays while data that could not be moved lies beside it. */
  private static boolean holdsMore(Directory parent) throws IOException {
    int holding = 0;
    for (Directory.Entry entry : parent.list()) {
      holding += TreeSize.mayHoldFiles(parent, entry.name()) ? 1 : 0;
    }
    return holding > 1;
  }

  private static Directory parentOf(HostPath path, Directory base) throws SystemCallException {
    return base.descend(path.parent().relativeTo(base.path()));
  }
}
