package io.sandsweep.model.text;

import io.sandsweep.model.Cause;
import io.sandsweep.model.NodeCause;
import io.sandsweep.model.NodeCounts;

/** The messages of each {@link NodeCause}. */
final class NodeMessages {
  private NodeMessages() {}

  static void addTo(CauseMessages all) {
    all.add(
        NodeCause.PodMountLeft.class,
        (cause, at) ->
            Message.of("The mount at %s belongs to a pod that has ended.", at.path())
                .advising(
                    cause.isRawBlockBind()
                        ? "The kubelet finds a raw block volume by this mount, so look for UnmapVolume in its log. Only if it has stopped trying, detach the mount's loop device on the node, and then unmount it."
                        : "Read the log of whatever made the mount, which is often a storage driver. If that will not remove it, unmount it on the node."));
    all.add(
        NodeCause.RuntimeMountLeft.class,
        (cause, at) ->
            Message.of(
                    "The container runtime's mount at %s belongs to no running container.",
                    at.path())
                .advising(
                    "The runtime's log on the node says why it has not removed the mount. If it has stopped trying, check that the pod has ended, then use crictl stopp and crictl rmp."));
    all.add(
        NodeCause.LayerMountLeft.class,
        (cause, at) ->
            Message.of(
                    "The mount at %s shows the files of a container that has been removed. Its layer %s has gone.",
                    at.path(), cause.layer())
                .advising(
                    "A privileged container usually made the mount, such as a driver's installer. If nothing uses it, unmount it on the node."));
    all.add(
        NodeCause.NetworkNamespaceLeft.class,
        (cause, at) ->
            Message.of(
                    "The network namespace %s is still mounted, though no process is in it.",
                    at.path())
                .advising(
                    "It may still have a pod's IP address. On the node, find the pod with crictl pods and check that it has ended, then use crictl stopp and crictl rmp."));
    all.add(
        NodeCause.ShimLeft.class,
        (cause, at) ->
            Message.of(
                    "A shim of the container runtime still runs, though its container (%s) has gone.",
                    at.path())
                .advising(
                    "Such a shim only uses memory. If more appear, upgrade the container runtime."));
    all.add(
        NodeCause.ExecutorLeft.class,
        (cause, at) ->
            Message.of(
                    "An executor still runs, though its %s (%s) has ended.", at.noun(), at.path())
                .advising("If a task is among the processes, first check that nobody needs it."));
    all.add(
        NodeCause.ManyLeaks.class,
        (cause, at) ->
            Message.of(
                    "%d %s have been left behind below %s, such as %s.",
                    cause.count(), pluralOf(cause.kind()), at.path(), cause.example())
                .advising("%s", CauseMessages.of(cause.kind(), at).advice()));
    all.add(
        NodeCause.MountStack.class,
        (cause, at) ->
            Message.of(
                    "The path %s is mounted over and over. It has %d layers, and %s.",
                    at.path(), cause.layers(), tableSize(cause.counts()))
                .advising(
                    "Stop whatever repeats the mount, then drain and reboot the node. To unmount by hand instead, first stop what uses the path, and count the layers again after each umount: one call can remove many, and the last one may be a live volume."));
    all.add(
        NodeCause.MountTableFull.class,
        (cause, at) ->
            Message.of(
                    "The mount table is nearly full: %s. At the limit, every new mount fails with ENOSPC.",
                    tableSize(cause.counts()))
                .advising("Find what leaks mounts, or raise fs.mount-max."));
    all.add(
        NodeCause.ManyDyingCgroups.class,
        (cause, at) ->
            Message.of(
                    "The kernel still keeps %d cgroups that have been removed, beside %d visible ones.",
                    cause.dying(), cause.visible())
                .advising(
                    "They use kernel memory, and go when the pages that are charged to them are reclaimed."));
    all.add(
        NodeCause.LogsNotKept.class,
        (cause, at) -> new LogsNotKeptText(cause, at.path()).message());
  }

  private static String pluralOf(Cause leak) {
    if (leak instanceof NodeCause.ShimLeft) {
      return "shims of containers";
    }
    return leak instanceof NodeCause.ExecutorLeft ? "executors" : "mounts";
  }

  private static String tableSize(NodeCounts counts) {
    return "the node has %d mounts".formatted(counts.mounts())
        + (counts.mountLimit() > 0
            ? " of the %d that fs.mount-max allows".formatted(counts.mountLimit())
            : "");
  }
}
