package io.sandsweep.reconcile.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.cgroup.CgroupKiller;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.Unmounter;
import io.sandsweep.linux.mount.Unmounter.Manner;
import io.sandsweep.linux.proc.UnlistedMounts;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.LastCheck;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.thread.LookupProbe;
import io.sandsweep.linux.tree.SharedRemoval;
import io.sandsweep.linux.tree.TreeRemover;
import io.sandsweep.linux.tree.TreeSize;
import io.sandsweep.model.Action;
import io.sandsweep.model.Subject;
import io.sandsweep.model.quarantine.QuarantineEntry;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.store.Detached;
import io.sandsweep.store.Freezes;
import io.sandsweep.store.KeepList;
import io.sandsweep.store.Quarantine;
import io.sandsweep.store.Store;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** The only code that changes a sandbox. It decides nothing, and runs on host threads. */
public final class Teardown {
  private static final int KUBELET_DIRECTORY_MODE = 0750;

  private static final String MARKER_TEXT =
      """
      sandsweep put this file here. While it exists, the kubelet does not tear down this volume,
      because that would delete somebody's files. sandsweep removes it when those files are safe.
      """;

  private final Quarantine quarantine;
  private final Store store;
  private final SharedRemoval.Helpers helpers;
  private final Orchestrator.Drivers drivers;
  private final InstantSource clock;

  public Teardown(
      Quarantine quarantine,
      Store store,
      SharedRemoval.Helpers helpers,
      Orchestrator.Drivers drivers,
      InstantSource clock) {
    this.drivers = drivers;
    this.helpers = helpers;
    this.quarantine = quarantine;
    this.store = store;
    this.clock = clock;
  }

  /** Leaves the outcomes with the attempt, as they come. */
  public Attempt run(Attempt attempt) throws IOException {
    if (!(store instanceof Store.Writable writable)) {
      throw new IllegalStateException("a step was permitted without a journal");
    }
    if (attempt.permit().isForMarkers()) {
      takeAll(new Job(attempt, () -> false, writable.directory(), Set.of()));
      return attempt;
    }
    try (var work = new KeepList.Work(writable.keepList(), attempt.permit().subject().id())) {
      takeAll(new Job(attempt, work::mustStop, writable.directory(), fuseMountsOf(attempt)));
    }
    return attempt;
  }

  private record Job(
      Attempt attempt, BooleanSupplier isKept, Directory state, Set<HostPath> fuseMounts) {
    boolean mayGoOn() {
      if (isKept.getAsBoolean()) {
        attempt.cancel();
      }
      return attempt.isStillPermitted();
    }

    void done(Step step, long bytes, String detail) {
      attempt.record(new Outcome.Done(step.action(), step.path(), bytes, detail));
    }

    void lastCheck(Step step) throws SystemCallException {
      if (!mayGoOn()) {
        throw new SystemCallException("go on with", step.path(), Errno.ECANCELED);
      }
    }
  }

  private static Set<HostPath> fuseMountsOf(Attempt attempt) {
    return attempt.permit().steps().stream()
        .filter(step -> step instanceof Step.OnMount on && on.mount().isFuse())
        .map(Step::path)
        .collect(Collectors.toSet());
  }

  /** Goes on after a failure, with every step that does not depend on the failed one. */
  private void takeAll(Job job) {
    var pinned = new HashSet<Integer>();
    var exposed = new ArrayList<HostPath>();
    for (Step step : job.attempt.permit().steps()) {
      if (step instanceof Step.OnMount on
          && !(step instanceof Step.Isolate)
          && (pinned.contains(on.mount().id())
              || exposed.stream().anyMatch(step.path()::isWithin))) {
        pinned.add(on.mount().parentId());
        continue;
      }
      if (!job.mayGoOn() || !job.attempt.begin(step)) {
        break;
      }
      try {
        take(step, job);
      } catch (IOException failure) {
        Errno errno =
            failure instanceof Orchestrator.DriverBusyException
                ? Errno.EALREADY
                : Errno.of(failure);
        if (errno.equals(Errno.ECANCELED)) {
          break;
        }
        if (step instanceof Step.Isolate) {
          exposed.add(step.path());
        }
        if (isOvertaken(step, errno)) {
          continue;
        }
        if (step instanceof Step.Unmount unmount) {
          pinned.add(unmount.mount().parentId());
        }
        job.attempt.record(
            new Outcome.Failed(
                step.action(), step.path(), errno, String.valueOf(failure.getMessage())));
      }
    }
  }

  /**
   * The orchestrator, or the unmount of another view, got there first. The next survey will tell.
   */
  private static boolean isOvertaken(Step step, Errno errno) {
    return (errno.equals(Errno.ENOENT) && step.action() != Action.DETACH_LOOP)
        || (errno.equals(Errno.EAGAIN) && step.action() != Action.QUARANTINE);
  }

  private void take(Step step, Job job) throws IOException {
    if (step instanceof Step.MoveToQuarantine move) {
      rescue(move, job);
      return;
    }
    if (step instanceof Step.RemoveDirectory remove) {
      job.done(step, remove(remove, job), remove.isWhole() ? "" : Step.RemoveDirectory.IN_PART);
      return;
    }
    if (step instanceof Step.OnMount on) {
      change(on, job);
    } else if (step instanceof Step.OnMarker marker) {
      change(marker, job);
    } else if (step instanceof Step.RestoreRecord restore) {
      restore(restore, job);
    } else if (step instanceof Step.Kill kill) {
      CgroupKiller.kill(
          kill.cgroups().stream().map(Cgroup::path).toList(),
          new Freezes(job.state),
          () -> job.lastCheck(step));
    } else if (step instanceof Step.Unpublish unpublish) {
      drivers.unpublish(unpublish.volume(), unpublish.path(), () -> job.lastCheck(step));
    } else if (step instanceof Step.RemoveCgroup remove) {
      for (Cgroup cgroup : remove.cgroup().leavesFirst().toList()) {
        job.lastCheck(step);
        Cgroup.remove(cgroup.path());
      }
    }
    job.done(step, 0, "");
  }

  private static void change(Step.OnMount step, Job job) throws IOException {
    Mount mount = step.mount();
    if (job.fuseMounts.stream().anyMatch(step.path().parent()::isWithin)) {
      LookupProbe.visit(step.path());
    }
    LastCheck check = () -> job.lastCheck(step);
    if (step instanceof Step.Isolate) {
      Unmounter.isolate(mount, check);
    } else if (step instanceof Step.DetachLoop detach) {
      check.pass();
      detach.loop().detach();
    } else if (step instanceof Step.Detach detach) {
      note(detach, job);
      Unmounter.unmount(mount, Manner.LAZY, check);
    } else if (step instanceof Step.Cover) {
      Unmounter.cover(mount, check);
    } else if (step instanceof Step.DetachTmpfs) {
      Unmounter.unmount(mount, Manner.LAZY, check);
    } else if (step instanceof Step.Force) {
      force(mount, check);
    } else {
      Unmounter.unmount(mount, Manner.PLAIN, check);
    }
  }

  private static void change(Step.OnMarker step, Job job) throws IOException {
    HostPath name = step.path().name();
    try (Directory base = Directory.at(step.root().parent());
        Directory root = base.enter(step.root().name())) {
      job.lastCheck(step);
      if (step instanceof Step.Protect) {
        try (Directory parent = makeAndDescend(root, step.path().parent().relativeTo(root.path()));
            Fd marker = parent.appendTo(name)) {
          marker.write(MARKER_TEXT.getBytes(UTF_8));
        }
      } else {
        // Its directories stay: the kubelet may be about to make a subPath in them.
        try (Directory parent = parentOf(step.path(), root)) {
          parent.unlink(name);
        }
      }
    }
  }

  private static Directory makeAndDescend(Directory base, HostPath relative)
      throws SystemCallException {
    Directory reached = base.enter(HostPath.DOT);
    for (HostPath name : relative.names()) {
      try (Directory parent = reached) {
        try {
          parent.makeDirectory(name, KUBELET_DIRECTORY_MODE);
        } catch (SystemCallException failure) {
          if (!failure.is(Errno.EEXIST)) {
            throw failure;
          }
        }
        reached = parent.enter(name);
      }
    }
    return reached;
  }

  /** A record that is cut short is a damaged one, and is replaced at the next look. */
  private static void restore(Step.RestoreRecord step, Job job) throws IOException {
    try (Directory base = Directory.at(step.root().parent());
        Directory parent = parentOf(step.path(), base)) {
      job.lastCheck(step);
      try (Fd record = parent.createFile(step.path().name())) {
        record.write(step.record().content().getBytes(UTF_8));
        record.sync();
      }
    }
  }

  /** The note only serves to report the holders, which is not worth a volume's files. */
  private static void note(Step.Detach step, Job job) throws IOException {
    try {
      noteOf(step, job.attempt.permit().subject()).add(job.state);
    } catch (SystemCallException failure) {
      if (!step.endangered() || !failure.is(Errno.ENOSPC)) {
        throw failure;
      }
    }
  }

  private static Detached noteOf(Step.Detach step, Subject owner) throws IOException {
    Mount mount = step.mount();
    return new Detached(
        owner.id(),
        owner.name(),
        Host.bootId(),
        mount.point().toString(),
        mount.type(),
        mount.source().device(),
        UnlistedMounts.sysfsEntry(mount.type(), mount.source().device()),
        step.mountIds());
  }

  /** The requests are aborted even if the mount stays busy, so that is a success too. */
  private static void force(Mount mount, LastCheck check) throws IOException {
    try {
      Unmounter.unmount(mount, Manner.FORCE, check);
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.EBUSY)) {
        throw failure;
      }
    }
  }

  private void rescue(Step.MoveToQuarantine move, Job job) throws IOException {
    HostPath name = move.path().name();
    try (Directory base = Directory.at(move.root().parent());
        Directory parent = parentOf(move.path(), base)) {
      boolean isMountPoint =
          move.part().fate() == Fate.RESCUE && parent.statusOf(name).type() == FileType.DIRECTORY;
      HostPath replacement = Part.replacementOf(move.path()).name();
      if (isMountPoint) {
        // The mount point's absence would say that the orchestrator has finished with the volume.
        makeAndDescend(parent, replacement).close();
      }
      QuarantineEntry entry;
      try {
        entry =
            quarantine.admit(
                parent,
                move.part(),
                job.attempt.permit().subject(),
                clock.instant(),
                () -> job.lastCheck(move));
      } catch (IOException failure) {
        if (isMountPoint) {
          parent.removeDirectory(replacement);
        }
        throw failure;
      }
      try {
        if (isMountPoint) {
          parent.replace(/* name= */ replacement, /* replaced= */ name);
        }
      } finally {
        // The files have moved, and their owner must hear of it whatever fails afterwards.
        job.done(move, quarantine.measure(entry).bytes(), entry.entry());
      }
    }
  }

  /** Stops at the first part that does not go, so that the records which follow it remain. */
  private long remove(Step.RemoveDirectory step, Job job) throws IOException {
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
          job.lastCheck(step);
          TreeRemover.Result result =
              SharedRemoval.remove(
                  parent, part.path().name(), scope, entries -> job.mayGoOn(), helpers);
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
