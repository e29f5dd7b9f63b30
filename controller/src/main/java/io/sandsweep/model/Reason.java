package io.sandsweep.model;

/** What a report is about. These are the reasons of Kubernetes Events, and the kinds of finding. */
public enum Reason {
  UNMOUNT_STUCK("UnmountStuck", Kind.STUCK),
  CGROUP_STUCK("CgroupStuck", Kind.STUCK),
  DIRECTORY_STUCK("DirectoryStuck", Kind.STUCK),
  STRAY_PROCESSES("StrayProcesses", Kind.STUCK),
  TEARDOWN_FAILED("TeardownFailed", Kind.STUCK),
  POD_OVERDUE("PodOverdue", Kind.STUCK),
  FINALIZER_PENDING("FinalizerPending", Kind.STUCK),
  WAITING_FOR_KUBELET("WaitingForKubelet", Kind.STUCK),

  BROKEN_MOUNT("BrokenMount", Kind.FINDING),
  MOUNT_FAILING("MountFailing", Kind.FINDING),
  MOUNT_PINNED("MountPinned", Kind.FINDING),
  MOUNT_STACK("MountStack", Kind.FINDING),
  MOUNT_TABLE_FULL("MountTableFull", Kind.FINDING),
  ORPHANED_STAGING("OrphanedStaging", Kind.FINDING),
  VOLUME_NOT_RELEASED("VolumeNotReleased", Kind.FINDING),
  VOLUME_LEFT_BEHIND("VolumeLeftBehind", Kind.FINDING),
  VOLUME_NOT_MOUNTED("VolumeNotMounted", Kind.FINDING),
  VOLUME_NOT_STAGED("VolumeNotStaged", Kind.FINDING),
  VOLUME_READ_ONLY("VolumeReadOnly", Kind.FINDING),
  VOLUMES_SHARE_DEVICE("VolumesShareDevice", Kind.FINDING),
  LEAKED_POD_MOUNT("LeakedPodMount", Kind.FINDING),
  LEAKED_RUNTIME_MOUNT("LeakedRuntimeMount", Kind.FINDING),
  LEAKED_NETWORK_NAMESPACE("LeakedNetworkNamespace", Kind.FINDING),
  LEAKED_PROCESS("LeakedProcess", Kind.FINDING),
  DYING_CGROUPS("DyingCgroups", Kind.FINDING),
  LOGS_NOT_KEPT("LogsNotKept", Kind.FINDING),
  DATA_AT_RISK("DataAtRisk", Kind.FINDING),
  MANY_STUCK("ManyStuck", Kind.SUMMARY),
  DATA_LOST("DataLost", Kind.WARNING),
  DATA_QUARANTINED("DataQuarantined", Kind.WARNING),
  ESCALATED("Escalated", Kind.WARNING),
  UNMOUNTED("Unmounted", Kind.NORMAL),
  RECORD_RESTORED("RecordRestored", Kind.NORMAL),
  SANDBOX_REMOVED("SandboxRemoved", Kind.NORMAL),
  RESOLVED("Resolved", Kind.NORMAL);

  public enum Kind {
    /** A {@link Finding}: a teardown that does not finish. */
    STUCK,
    /** A {@link Finding}: something wrong on the node that is not sandsweep's to change. */
    FINDING,
    /** Stands for findings that are too many to report one by one. */
    SUMMARY,
    /** A {@link Notice} that someone should act on. */
    WARNING,
    NORMAL
  }

  private final String label;
  private final Kind kind;

  Reason(String label, Kind kind) {
    this.label = label;
    this.kind = kind;
  }

  public String label() {
    return label;
  }

  public Kind kind() {
    return kind;
  }

  /** Whether somebody should act on it. */
  public boolean isWarning() {
    return kind != Kind.NORMAL && this != WAITING_FOR_KUBELET;
  }
}
