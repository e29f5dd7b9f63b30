package io.sandsweep.simulation;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.thread.Poller;
import io.sandsweep.model.HolderKind;
import io.sandsweep.reconcile.Environment;
import io.sandsweep.reconcile.observe.Inspector;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.MountSharing;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.plan.UnmountOrder;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.store.Detached;
import io.sandsweep.store.KeepMark;
import io.sandsweep.store.Notes;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A node without a kernel: what a survey and an inspection would see, and what a step would do. */
final class ModelNode {
  private static final Mount ROOT =
      new Mount(
          1, 0, new Location("8:1", HostPath.ROOT), HostPath.ROOT, 0, 0, "ext4", "disk", "rw");

  final Map<String, ModelPod> pods = new LinkedHashMap<>();
  int diskPercentUsed;

  private final Timeline timeline;
  private final Map<String, List<Holder>> awaited = new LinkedHashMap<>();
  private final Map<String, List<Integer>> awaitedExits = new HashMap<>();
  private Environment.Listener poller;
  private int lastMountId = 1;

  ModelNode(Timeline timeline) {
    this.timeline = timeline;
  }

  ModelPod add() {
    var pod = new ModelPod(pods.size());
    pods.put(pod.id, pod);
    return pod;
  }

  void mount(ModelPod pod, HostPath point) {
    int id = ++lastMountId;
    pod.mounts.add(
        new Mount(
            id, 1, new Location("0:" + id, HostPath.ROOT), point, 0, 0, "nfs", "server", "rw"));
    tableChanged();
  }

  /** A new process has a new poller, which waits for nobody. */
  void listen(Environment.Listener listener) {
    poller = listener;
    awaitedExits.clear();
    awaited.clear();
  }

  void await(String id, List<Holder> holders) {
    awaited.put(id, holders);
    usersChanged(pods.get(id));
  }

  void awaitExit(String id, List<Integer> processes) {
    awaitedExits.put(id, processes);
    usersChanged(pods.get(id));
  }

  void usersChanged(ModelPod pod) {
    List<Integer> running = pod.processes(HolderKind.TASK).stream().map(Holder::pid).toList();
    if (!running.containsAll(awaitedExits.getOrDefault(pod.id, List.of()))) {
      awaitedExits.remove(pod.id);
      tell(listener -> listener.exited(pod.id));
    }
    var released = new HashSet<>(awaited.getOrDefault(pod.id, List.of()));
    released.removeIf(pod::stillHolds);
    if (!released.isEmpty()) {
      awaited.remove(pod.id);
      tell(listener -> listener.released(pod.id, released));
    }
  }

  void tableChanged() {
    tell(Poller.Listener::mountTableChanged);
  }

  private void tell(Consumer<Environment.Listener> news) {
    Environment.Listener listener = poller;
    if (listener != null) {
      timeline.after(timeline.upTo(Duration.ofMillis(1)), () -> news.accept(listener));
    }
  }

  Environment.SurveyResult survey() {
    var mounts = new ArrayList<>(List.of(ROOT));
    var sandboxes = new ArrayList<Sandbox>();
    var kept = new ArrayList<KeepMark>();
    var detached = new ArrayList<Detached>();
    for (ModelPod pod : pods.values()) {
      mounts.addAll(pod.mounts);
      if (pod.isOnTheNode()) {
        sandboxes.add(pod.sandbox());
      }
      if (pod.keep != null) {
        kept.add(pod.keep);
      }
      if (pod.detached != null) {
        detached.add(pod.detached);
      }
    }
    return new Environment.SurveyResult(
        Survey.of("boot", new MountTable(mounts), sandboxes, diskPercentUsed),
        new Notes(kept, detached),
        0);
  }

  Inspection inspect(Inspector.Order order, List<Inspector.Order> batch, Survey survey) {
    ModelPod pod = pods.get(order.sandbox().id());
    List<Holder> tasks = pod.processes(HolderKind.TASK);
    List<Cgroup> cgroups =
        pod.cgroup && !order.sandbox().cgroups().isEmpty()
            ? List.of(
                new Cgroup(
                    pod.cgroupPath, tasks.stream().map(Holder::pid).toList(), pod.task, List.of()))
            : List.of();
    List<MountSharing.Unreleased> unreleased =
        pod.detached != null && pod.holder
            ? List.of(
                new MountSharing.Unreleased(pod.detached, List.of(pod.process(HolderKind.FILE))))
            : List.of();
    return new Inspection.Made(
        pod.parts(),
        unmounts(pod, order, batch, survey),
        cgroups,
        tasks,
        pod.boundElsewhere ? List.of(pod.process(HolderKind.MOUNT)) : List.of(),
        order.forRemoval() ? new Inspection.Occupants(List.of(), List.of()) : null,
        new MountSharing(Map.of(), Map.of(), unreleased));
  }

  private static UnmountOrder unmounts(
      ModelPod pod, Inspector.Order order, List<Inspector.Order> batch, Survey survey) {
    List<Mount> mounts = survey.mountsOf(order.sandbox());
    List<Step> steps =
        mounts.stream()
            .sorted(Comparator.comparing(it -> !it.readOnly()))
            .<Step>map(Step.Unmount::new)
            .toList();
    ModelPod twin = pod.twin;
    if (twin == null || mounts.isEmpty() || !survey.mounts().containsKey(twin.id)) {
      return new UnmountOrder(steps, Map.of(), Set.of());
    }
    boolean together =
        order.unmountDue()
            && !twin.isInUse()
            && batch.stream().anyMatch(it -> it.sandbox().id().equals(twin.id) && it.unmountDue());
    return together
        ? new UnmountOrder(steps, Map.of(), Set.of(twin.id))
        : new UnmountOrder(List.of(), Map.of(mounts.get(0), twin.root), Set.of());
  }

  Map<Mount, List<Holder>> holders(List<Sandbox> sandboxes) {
    var holders = new HashMap<Mount, List<Holder>>();
    for (Sandbox sandbox : sandboxes) {
      ModelPod pod = pods.get(sandbox.id());
      if (pod.isBusy()) {
        pod.mounts.forEach(mount -> holders.put(mount, pod.processes(HolderKind.FILE)));
      }
    }
    return holders;
  }

  /** Empty if somebody else got there first. */
  Optional<Outcome> take(ModelPod pod, Step step) {
    String detail = "";
    if (step instanceof Step.OnMarker) {
      if (!pod.directory) {
        return Optional.empty();
      }
      pod.marked = step instanceof Step.Protect;
    } else if (step instanceof Step.RestoreRecord) {
      pod.recordIsLost = false;
    } else if (step instanceof Step.OnMount call) {
      if (!pod.mounts.contains(call.mount())) {
        return Optional.empty();
      }
      if (step instanceof Step.Cover) {
        int id = ++lastMountId;
        var tmpfs = new Location("0:" + id, HostPath.ROOT);
        pod.mounts.add(
            new Mount(
                id, call.mount().id(), tmpfs, step.path(), 0, 0, "tmpfs", "tmpfs", "ro", true));
        tableChanged();
        return Optional.of(new Outcome.Done(step.action(), step.path(), 0, ""));
      }
      if (pod.mounts.stream().anyMatch(it -> it.parentId() == call.mount().id())) {
        // The path leads to its cover.
        return Optional.empty();
      }
      if (step instanceof Step.Detach detach) {
        pod.detached =
            new Detached(
                pod.id, pod.id, "boot", step.path().toString(), "nfs", "0:1", 0, detach.mountIds());
      } else if (pod.isBusy() && !call.mount().readOnly() && !(step instanceof Step.DetachTmpfs)) {
        return failed(step, Errno.EBUSY);
      }
      pod.mounts.remove(call.mount());
      tableChanged();
    } else if (step instanceof Step.RemoveCgroup) {
      if (pod.task) {
        return failed(step, Errno.EBUSY);
      }
      pod.cgroup = false;
    } else if (step instanceof Step.Kill) {
      pod.task = false;
      usersChanged(pod);
    } else if (step instanceof Step.MoveToQuarantine) {
      pod.beneathAMount &= !step.path().equals(pod.scratch());
      pod.stranded &= step.path().equals(pod.scratch());
      detail = "entry";
    } else {
      var removal = (Step.RemoveDirectory) step;
      if (pod.removalFails || !pod.mounts.isEmpty()) {
        return failed(step, pod.removalFails ? Errno.EPERM : Errno.EXDEV);
      }
      for (Part part : removal.parts()) {
        pod.record = part.content() == null ? pod.record : null;
        pod.beneathAMount &= !part.path().equals(pod.scratch());
      }
      pod.recordIsLost = false;
      pod.marked = false;
      if (removal.isWhole() && pod.parts().size() > 1) {
        return failed(step, Errno.ENOTEMPTY);
      }
      pod.directory = !removal.isWhole();
      detail = removal.isWhole() ? "" : Step.RemoveDirectory.IN_PART;
    }
    return Optional.of(new Outcome.Done(step.action(), step.path(), 1, detail));
  }

  private static Optional<Outcome> failed(Step step, Errno errno) {
    return Optional.of(
        new Outcome.Failed(step.action(), step.path(), errno, "errno " + errno.number()));
  }
}
