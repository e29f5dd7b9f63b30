package io.sandsweep.simulation;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.Proc;
import io.sandsweep.model.Filesystem;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Place;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Risks;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.store.Detached;
import io.sandsweep.store.KeepMark;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What one pod has on the node, and who uses it. */
final class ModelPod {
  /** The name of a mount that the orchestrator would delete through, as on Mesos. */
  static final HostPath COLLECTED = HostPath.of("collected");

  private static final int CHILDREN = 1_000_000;

  final String id;
  final HostPath root;
  final HostPath cgroupPath;

  boolean directory = true;
  boolean cgroup;
  final List<Mount> mounts = new ArrayList<>();

  /** Files in a volume's unmounted directory. */
  boolean stranded;

  /**
   * Files in scratch space that a mount covers, or did. Only a remembered fact tells them from
   * rubbish.
   */
  boolean beneathAMount;

  /** A small file that the journal must have before it is deleted. */
  String record;

  /** The orchestrator cannot finish until its record has been written back. */
  boolean recordIsLost;

  /** Whether the marker is in place that keeps the orchestrator away from its {@link #share}. */
  boolean marked;

  /** Whether the orchestrator has deleted through its share. */
  boolean shareIsEmptied;

  boolean task;
  boolean boundElsewhere;
  boolean holder;

  /** Its holder has no link that could be watched, though its exit is still noticed. */
  boolean holdsByMapping;

  /** How the latest of its {@link #children} holds it; null for not at all. */
  HolderKind childHow;

  int children;
  boolean serverHangs;
  boolean removalFails;

  /** A pod with a copy of this one's mounts, so that they can only go together. */
  ModelPod twin;

  KeepMark keep;
  Detached detached;

  /** The pid of its task; one more is its holder's, and two more that of the one who binds it. */
  private final int pid;

  ModelPod(int number) {
    id = "pod-" + number;
    root = HostPath.of("/pods/" + id);
    cgroupPath = HostPath.of("/cgroup/" + id);
    pid = 100 + 10 * number;
  }

  boolean isOnTheNode() {
    return directory || cgroup;
  }

  boolean isInUse() {
    return task || boundElsewhere;
  }

  Holder process(HolderKind how) {
    int offset = how == HolderKind.TASK ? 0 : how == HolderKind.FILE ? 1 : 2;
    return process(pid + offset, how);
  }

  /** One of the children that a shell, holder or task, starts and waits for. */
  Holder child(HolderKind how) {
    return process(CHILDREN + children, how);
  }

  private Holder process(int id, HolderKind how) {
    var link =
        how == HolderKind.FILE && !holdsByMapping
            ? new Holder.ProcLink(Proc.of(id), "fd/3", root)
            : null;
    return new Holder(id, "app", how, HostPath.DOT, List.of(), link, null, null);
  }

  /** Those that hold it in this way now. */
  List<Holder> processes(HolderKind how) {
    boolean runs = how == HolderKind.TASK ? task : holder;
    return Stream.concat(
            Stream.of(process(how)).filter(it -> runs),
            Stream.of(child(how)).filter(it -> hasChild(how)))
        .toList();
  }

  private boolean hasChild(HolderKind how) {
    return childHow == how;
  }

  boolean isBusy() {
    return holder || hasChild(HolderKind.FILE);
  }

  boolean stillHolds(Holder process) {
    return process.how() == HolderKind.MOUNT
        ? boundElsewhere
        : processes(process.how()).contains(process);
  }

  HostPath scratch() {
    return root.resolve("scratch");
  }

  /** Where somebody else's filesystem may be mounted. */
  HostPath share() {
    return root.resolve("work/share");
  }

  /** Where the orchestrator's own tmpfs may be mounted. */
  HostPath token() {
    return root.resolve("token");
  }

  HostPath collected() {
    return root.resolve(COLLECTED);
  }

  boolean isCovered() {
    return mounts.stream().anyMatch(Mount::readOnly);
  }

  HostPath marker() {
    return root.resolve("marker");
  }

  boolean hasShare() {
    return mounts.stream().anyMatch(mount -> mount.point().equals(share()));
  }

  private Risks risks() {
    Hazard.Kind kind = shareIsEmptied ? Hazard.Kind.DELETED_THROUGH : Hazard.Kind.FOREIGN_MOUNT;
    return new Risks(
        hasShare()
            ? List.of(
                new Hazard(
                    kind,
                    Place.at(share().parent()),
                    marker(),
                    new Hazard.Foreign(new Filesystem("nfs4", "nfs4"), share())))
            : List.of(),
        marked ? Set.of(marker()) : Set.of(),
        hasShare() ? processes(HolderKind.TASK).stream().map(Holder::pid).toList() : List.of());
  }

  Sandbox sandbox() {
    return new Sandbox(
        id,
        id,
        directory ? List.of(root) : List.of(),
        cgroup ? List.of(cgroupPath) : List.of(),
        List.of(),
        Map.of(),
        risks());
  }

  List<Part> parts() {
    var parts = new ArrayList<Part>();
    if (!directory) {
      return parts;
    }
    if (stranded) {
      parts.add(new Part(root.resolve("volume"), Part.Fate.RESCUE, "stranded"));
    }
    if (beneathAMount) {
      parts.add(new Part(scratch(), Part.Fate.DELETE, "scratch"));
    }
    if (recordIsLost) {
      parts.add(new Part(root.resolve("lost"), Part.Fate.PRUNE, "no record"));
    }
    if (record != null) {
      parts.add(new Part(root.resolve("record"), Part.Fate.DELETE, "a record", null, record));
    }
    parts.add(new Part(root, Part.Fate.PRUNE, "its directory"));
    return parts;
  }

  @Override
  public String toString() {
    return id;
  }
}
