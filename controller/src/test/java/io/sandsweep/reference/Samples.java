package io.sandsweep.reference;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Action;
import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Filesystem;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Mode;
import io.sandsweep.model.NodeCause;
import io.sandsweep.model.NodeCounts;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.ProcessRole;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.TeardownCause.Leftover;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.model.TracedHolder.Owner;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.model.text.FindingText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.VerdictText;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** One finding for each cause and one notice of each kind, with values that a node could have. */
final class Samples {
  static final Reader LAPTOP =
      Reader.withKubectl("node-1").knowing(Map.of("pvc-3f9a", "shop/data"));

  private static final Subject POD = new Subject("6f1c2a9e", "shop/db-0", true);
  private static final Subject GONE_POD = new Subject(POD.id(), POD.name(), false);
  private static final Volume DISK = new Volume("pvc-3f9a", "disk.example.com", "vol-7");
  private static final Filesystem EXT4 = new Filesystem("ext4", "/dev/sdb");
  private static final Filesystem NFS = new Filesystem("nfs4", "");
  private static final NodeCounts COUNTS = new NodeCounts(81_000, 100_000, 0);

  private static final Place DIRECTORY = at("/var/lib/kubelet/pods/6f1c2a9e");
  private static final Place RECORD = Place.of(DISK, inPod("volumes/kubernetes.io~csi/pvc-3f9a"));
  private static final Place MOUNT = Place.of(DISK, RECORD.path().resolve("mount"));
  private static final Place EMPTY_DIR = kubeletVolume("empty-dir", "scratch");
  private static final HostPath SHARE = EMPTY_DIR.path().resolve("share");
  private static final HostPath PLUGIN = HostPath.of("/var/lib/kubelet/plugins/kubernetes.io/csi");
  private static final Place STAGING =
      Place.staging(DISK, PLUGIN.resolve("disk.example.com/9d2e/globalmount"));
  private static final Place CGROUP = at("/sys/fs/cgroup/kubepods/pod6f1c2a9e");
  private static final Place TASKS = at("/run/containerd/io.containerd.runtime.v2.task/k8s.io");
  private static final Place CONTAINER = Place.at(TASKS.path().resolve("8c41"));
  private static final Place ROOTFS = Place.at(CONTAINER.path().resolve("rootfs"));
  private static final Place ALLOCATION = at("/opt/nomad/data/alloc/5b7d");
  private static final Place IN_ALLOCATION = Place.at(ALLOCATION.path().resolve("web/local/share"));
  private static final Place IN_RUN =
      at("/var/lib/mesos/slaves/S0/frameworks/F0/executors/db/runs/5b7d/data");

  private static final Owner SHIPPER = process(4121, "filebeat", "logging/filebeat-x7k2p");
  private static final Owner DATABASE = process(2207, "postgres", POD.name());
  private static final TracedHolder OPEN_FILE =
      holder(HolderKind.FILE, HostPath.of("wal/0001.log"), SHIPPER);
  private static final TracedHolder SHIM = task(process(2180, "containerd-shim", null), null);
  private static final HolderDetail UNKILLABLE =
      new HolderDetail.TaskState(
          HolderDetail.TaskState.Condition.UNKILLABLE, 2207, "D", "io_schedule");

  static final List<FindingText> FINDINGS =
      List.of(
          pod(new DataCause.ForeignMount(NFS, SHARE), EMPTY_DIR),
          pod(new DataCause.DeletedThrough(NFS, SHARE), EMPTY_DIR),
          pod(new DataCause.CoveredFiles(), MOUNT),
          pod(new DataCause.StrandedFiles(true), MOUNT),
          pod(new DataCause.NotMounted(), MOUNT),
          pod(new DataCause.NotStaged(STAGING.path()), MOUNT),
          node(
              new DataCause.SharedDevice(
                  new Volume("pvc-77c0", DISK.driver(), "vol-8"), "/dev/sdb"),
              STAGING),
          on(Platform.NOMAD, new DataCause.NomadCollector(), IN_ALLOCATION),
          on(Platform.NOMAD, new DataCause.NomadCollected(), IN_ALLOCATION),
          on(
              Platform.MESOS,
              new DataCause.MesosCollector(DataCause.MesosCollector.Flaw.OLD_VERSION, "1.3.0"),
              IN_RUN),
          on(Platform.MESOS, new DataCause.MesosCollected(), IN_RUN),
          pod(new ContainerCause.TaskCannotEnd(), CGROUP, task(DATABASE, UNKILLABLE)),
          pod(new ContainerCause.ShimStopped(), CONTAINER, SHIM),
          pod(new ContainerCause.ShimHung(), CONTAINER, SHIM),
          pod(new ContainerCause.RuntimeMountHeld(), ROOTFS, OPEN_FILE),
          pod(
              new ContainerCause.PreStopHookRuns("db", Duration.ofHours(1)),
              CGROUP,
              task(DATABASE, null)),
          pod(new ContainerCause.ContainerHasNoProcess(), CGROUP),
          pod(new ContainerCause.ContainerStopFails("context deadline exceeded"), DIRECTORY),
          pod(new ContainerCause.NetworkTeardownFails("failed to destroy network"), DIRECTORY),
          pod(new ContainerCause.ProcessesStillRun(), CGROUP, task(DATABASE, null)),
          pod(new ContainerCause.ReportedRunning(), DIRECTORY),
          pod(new PodCause.KubeletSilent(), DIRECTORY),
          pod(new PodCause.DriverDown(null), MOUNT),
          pod(new PodCause.RecordLost(List.of(), false), RECORD),
          pod(
              new PodCause.VolumeProtected(),
              Place.at(inPod("volume-subpaths/scratch/.sandsweep-protects-this-volume"))),
          pod(new PodCause.Kept(), DIRECTORY),
          pod(new PodCause.VolumesNotBegun(), DIRECTORY),
          pod(new PodCause.UnpublishPending(), MOUNT),
          pod(new PodCause.WaitingForKubelet(Duration.ofSeconds(132)), MOUNT),
          pod(new PodCause.Finalizers(List.of("example.com/backup")), DIRECTORY),
          pod(new PodCause.Unexplained(true, List.of()), DIRECTORY),
          pod(new TeardownCause.HeldMount(), MOUNT, OPEN_FILE),
          pod(new TeardownCause.BusyMount(), MOUNT),
          pod(new TeardownCause.MountLeft(Mode.CLEAN), MOUNT),
          pod(new TeardownCause.MountInVolume(), Place.at(MOUNT.path().resolve("cache"))),
          pod(new TeardownCause.UnmountHangs(List.of(NFS), true), MOUNT),
          pod(new TeardownCause.DetachedInUse(), MOUNT, OPEN_FILE),
          pod(new TeardownCause.SharedMount(HostPath.of("/mnt/data")), MOUNT),
          pod(new TeardownCause.InTreeBind(), MOUNT),
          pod(
              new TeardownCause.MountPinned(),
              MOUNT,
              holder(HolderKind.COPY, MOUNT.path(), SHIPPER)),
          gonePod(new TeardownCause.FilesInUse(Leftover.MOUNT), DIRECTORY),
          gonePod(new TeardownCause.CannotExamine(Leftover.MOUNT, null), DIRECTORY),
          gonePod(
              new TeardownCause.StepFailed(
                  Action.REMOVE_DIRECTORY,
                  new SystemCallException("rmdir", DIRECTORY.path(), Errno.EIO).getMessage(),
                  false),
              DIRECTORY),
          gonePod(new TeardownCause.BusyCgroup(), CGROUP),
          gonePod(new TeardownCause.CgroupLeft(Mode.CLEAN), CGROUP),
          gonePod(new TeardownCause.HeldDirectory(), DIRECTORY, OPEN_FILE),
          gonePod(new TeardownCause.RemovalPaused(VerdictText.nodeIsNotReady()), DIRECTORY),
          gonePod(new TeardownCause.MayBeDead(VerdictText.mayBeStatic()), MOUNT),
          gonePod(new VolumeCause.RecordKept(DISK, true, false), RECORD),
          node(new VolumeCause.StagedForNoPod(false), STAGING),
          node(new VolumeCause.NotReleased(true), STAGING),
          on(
              Platform.MESOS,
              new VolumeCause.TaskUnreachable("shop_db#data#6f1c", "/shop/db"),
              IN_RUN),
          on(
              Platform.MESOS,
              new VolumeCause.DuplicateVolume("shop_db#data#6f1c", "/shop/db"),
              IN_RUN),
          pod(new VolumeCause.DaemonGone(new Filesystem("fuse.s3fs", "")), MOUNT),
          pod(new VolumeCause.DeviceGone(EXT4), MOUNT),
          node(new VolumeCause.MapHasNoDevice(), at("/dev/mapper/mpatha")),
          pod(new VolumeCause.TurnedReadOnly(EXT4), MOUNT),
          pod(new VolumeCause.StaleMount("stale NFS file handle"), MOUNT),
          pod(new VolumeCause.MountFails("mount failed: exit status 32"), MOUNT),
          gonePod(new NodeCause.PodMountLeft(false), at("/var/lib/driver/6f1c2a9e")),
          node(new NodeCause.RuntimeMountLeft(), ROOTFS),
          node(
              new NodeCause.LayerMountLeft(HostPath.of("/var/lib/containerd/snapshots/41/fs")),
              at("/run/installer")),
          node(new NodeCause.NetworkNamespaceLeft(), at("/run/netns/cni-0d5e")),
          node(new NodeCause.ShimLeft(), CONTAINER, SHIM),
          on(
              Platform.NOMAD,
              new NodeCause.ExecutorLeft(),
              ALLOCATION,
              task(process(3310, "nomad", null), null)),
          node(new NodeCause.ManyLeaks(new NodeCause.RuntimeMountLeft(), 48, ROOTFS.path()), TASKS),
          node(new NodeCause.MountStack(4096, COUNTS), at("/mnt/data")),
          node(new NodeCause.MountTableFull(COUNTS), at("/")),
          node(new NodeCause.ManyDyingCgroups(12_000, 240), at("/sys/fs/cgroup")),
          node(
              new NodeCause.LogsNotKept(NodeCause.LogsNotKept.Obstacle.OTHER_MOUNT, ""),
              at("/var/log/pods/shop_db-0_6f1c2a9e")));

  static final List<Notice> NOTICES =
      List.of(
          new Notice(
              POD, EMPTY_DIR, new Notice.FilesLost(new DataCause.DeletedThrough(NFS, SHARE))),
          new Notice(POD, MOUNT, new Notice.Quarantined(700, "20260301-101500-6f1c2a9e")),
          new Notice(POD, MOUNT, new Notice.Escalated(Action.LAZY)),
          new Notice(POD, MOUNT, new Notice.Unmounted(Duration.ofSeconds(192))),
          new Notice(POD, kubeletVolume("secret", "certs"), new Notice.TmpfsDetached()),
          new Notice(
              POD, Place.at(RECORD.path().resolve("vol_data.json")), new Notice.RecordRestored()),
          new Notice(GONE_POD, DIRECTORY, new Notice.DirectoryRemoved()));

  private Samples() {}

  private static FindingText pod(Cause cause, Place place, TracedHolder... holders) {
    return new FindingText(Reports.finding(cause, POD, place, holders), LAPTOP);
  }

  private static FindingText gonePod(Cause cause, Place place, TracedHolder... holders) {
    return new FindingText(Reports.finding(cause, GONE_POD, place, holders), LAPTOP);
  }

  private static FindingText node(Cause cause, Place place, TracedHolder... holders) {
    return new FindingText(Reports.finding(cause, null, place, holders), LAPTOP);
  }

  private static FindingText on(
      Platform platform, Cause cause, Place place, TracedHolder... holders) {
    return new FindingText(Reports.finding(cause, null, place, holders), Reader.onNode(platform));
  }

  private static Place at(String path) {
    return Place.at(HostPath.of(path));
  }

  private static HostPath inPod(String path) {
    return DIRECTORY.path().resolve(path);
  }

  private static Place kubeletVolume(String plugin, String name) {
    return new Place(
        inPod("volumes/kubernetes.io~" + plugin + "/" + name),
        Place.Kind.KUBELET_VOLUME,
        new Volume(name, "", ""));
  }

  private static Owner process(int pid, String command, String pod) {
    return new Owner(pid, command, pod, pod, null, new ProcessRole.Ordinary());
  }

  private static TracedHolder holder(HolderKind how, HostPath path, Owner owner) {
    return new TracedHolder(how, path, path, null, owner);
  }

  private static TracedHolder task(Owner owner, HolderDetail state) {
    return new TracedHolder(HolderKind.TASK, CGROUP.path(), CGROUP.path(), state, owner);
  }
}
