package io.sandsweep.model.text;

import io.sandsweep.model.Mode;
import io.sandsweep.model.TeardownCause;
import java.util.stream.Collectors;

/** The messages of each {@link TeardownCause}. */
final class TeardownMessages {
  private TeardownMessages() {}

  static void addTo(CauseMessages all) {
    addMounts(all);
    addTheRest(all);
  }

  private static void addMounts(CauseMessages all) {
    all.add(
        TeardownCause.HeldMount.class,
        (cause, at) -> Message.of("%s cannot be unmounted, because it is in use.", at.placeName()));
    all.add(
        TeardownCause.BusyMount.class,
        (cause, at) ->
            Message.of(
                    "%s cannot be unmounted: the kernel says that it is busy. sandsweep found no holder among %s.",
                    at.placeName(), HolderText.SEARCHED)
                .advising(
                    "sandsweep keeps trying. It cannot see a blocked system call, a descriptor in transit on a socket, io_uring or an NFS export, so look for those."));
    all.add(
        TeardownCause.MountLeft.class,
        (cause, at) ->
            Message.of(
                "%s is still mounted, though nothing holds it. %s",
                at.placeName(), nextStep(cause.mode(), "unmount", at)));
    all.add(
        TeardownCause.MountInVolume.class,
        (cause, at) ->
            Message.of(
                "Something else is mounted in or on one of the pod's volumes, at %s. The kubelet never unmounts that, so it cannot remove the volume.",
                at.path()));
    all.add(
        TeardownCause.UnmountHangs.class,
        (cause, at) ->
            Message.of(
                    "The unmount of %s has not returned%s. Its filesystem (%s) is hung, or is still writing.",
                    at.placeName(),
                    cause.isInTheTable() ? "" : ", though the mount table no longer shows it",
                    cause.filesystems().stream()
                        .map(Sentences::describe)
                        .collect(Collectors.joining(", then ")))
                .advising("Check that filesystem's server or device."));
    all.add(
        TeardownCause.DetachedInUse.class,
        (cause, at) ->
            Message.of(
                    "%s has been detached from the mount table, but its filesystem is still in use.",
                    at.placeName())
                .advising("Until that ends, do not detach its disk or use the volume elsewhere."));
    all.add(
        TeardownCause.SharedMount.class,
        (cause, at) ->
            Message.of(
                    "%s is stacked on a shared mount, so unmounting it would also unmount %s.",
                    at.placeName(), cause.victim())
                .advising("If that other mount can go too, unmount this one by hand on the node."));
    all.add(
        TeardownCause.InTreeBind.class,
        (cause, at) ->
            Message.of(
                    "%s is still mounted. sandsweep leaves it, because the kubelet needs this mount to find and detach the in-tree device.",
                    at.placeName())
                .advising(
                    "Do that only if the kubelet's log shows that it cannot finish. You must then detach the device by hand."));
    all.add(
        TeardownCause.MountPinned.class,
        (cause, at) ->
            Message.of(
                "%s is unmounted on the node but still mounted elsewhere, so its device cannot be released.",
                at.placeName()));
    all.add(
        TeardownCause.MayBeDead.class,
        (cause, at) ->
            Message.of(
                    "%s is still mounted, and the %s has no process. sandsweep cannot tell whether the %s has ended: %s.",
                    at.placeName(), at.noun(), at.noun(), cause.doubt())
                .advising(
                    "Do that only if you are sure that the %s has stopped for good.", at.noun()));
  }

  private static void addTheRest(CauseMessages all) {
    all.add(
        TeardownCause.FilesInUse.class,
        (cause, at) ->
            Message.of(
                "The %s's own files are mounted somewhere else, so sandsweep leaves the %s alone.",
                at.noun(), at.noun()));
    all.add(
        TeardownCause.CannotExamine.class,
        (cause, at) ->
            cause.error() == null
                ? Message.of(
                    "A process that sandsweep cannot examine may be using the %s's files, so sandsweep leaves them alone.",
                    at.noun())
                : Message.of(
                    "The %s cannot be examined, so sandsweep leaves it alone: %s.",
                    at.noun(), cause.error()));
    all.add(
        TeardownCause.StepFailed.class,
        (cause, at) -> {
          Message failed =
              Message.of("The %s step failed: %s.", cause.step().label(), cause.error());
          return cause.crossesFilesystems()
              ? failed.advising("The files stay at %s. Move or delete them by hand.", at.path())
              : failed.advising("The step is tried again every 30s.");
        });
    all.add(
        TeardownCause.BusyCgroup.class,
        (cause, at) ->
            Message.of("The cgroup %s looks empty, but the kernel says that it is busy.", at.path())
                .advising("sandsweep keeps trying to remove it."));
    all.add(
        TeardownCause.CgroupLeft.class,
        (cause, at) ->
            Message.of(
                "The cgroup %s is empty, and is still there. %s",
                at.path(), nextStep(cause.mode(), "remove", at)));
    all.add(
        TeardownCause.HeldDirectory.class,
        (cause, at) ->
            Message.of("The directory %s cannot be removed, because it is in use.", at.path()));
    all.add(
        TeardownCause.RemovalPaused.class,
        (cause, at) ->
            Message.of("The directory %s is kept for as long as %s.", at.path(), cause.why())
                .advising(
                    "Do that only if this will not change. Otherwise fix it, and sandsweep removes the directory after its retention."));
  }

  private static String nextStep(Mode mode, String verb, Message.Context at) {
    return mode == Mode.OBSERVE
        ? "This node is in observe mode, so sandsweep does not %s it.".formatted(verb)
        : "sandsweep will %s it once %s has had its turn (--grace).".formatted(verb, at.agent());
  }
}
