# The alerts, by their key in values.yaml. templates/prometheusrule.yaml completes them.
#
# Each is one series for the whole cluster, so that an outage that hits every node is one alert.
# `nodes` selects the nodes that it is about; the description names the worst five.
unmountStuck:
  nodes: sum by (node) (sandsweep_stuck_unmounts) > 0
  summary: Volumes of deleted or finished pods cannot be unmounted.
  description: >-
    {{ $value }} node(s) have mounts that outlive their pods, among them NODES.
    `kubectl sandsweep status` says who holds each.
cgroupStuck:
  nodes: sum by (node) (sandsweep_stuck_cgroups) > 0
  summary: Cgroups of deleted or finished pods cannot be removed.
  description: >-
    {{ $value }} node(s) have cgroups that outlive their pods, among them NODES.
    `kubectl sandsweep status` names the tasks in each.
podOverdue:
  nodes: sum by (node) (sandsweep_findings{kind=~"PodOverdue|FinalizerPending"}) > 0
  summary: Deleted pods stay Terminating, with no stuck mount or cgroup to explain it.
  description: >-
    {{ $value }} node(s) have pods that are overdue, among them NODES.
    `kubectl sandsweep status` gives the cause for each.
directoryStuck:
  nodes: sum by (node) (sandsweep_findings{kind=~"DirectoryStuck|TeardownFailed"}) > 0
  summary: Directories of deleted pods cannot be removed, or a step of a teardown keeps failing.
  description: >-
    {{ $value }} node(s) keep what deleted pods left, among them NODES.
    `kubectl sandsweep status` says why.
cannotKnow:
  nodes: min by (node) (sandsweep_desired_state_known) == 0
  summary: sandsweep cannot tell which pods are wanted, so it neither cleans nor reports.
  description: >-
    {{ $value }} node(s) are blind, among them NODES. The pod's log gives the reason.
dataAtRisk:
  nodes: sum by (node) (sandsweep_findings{kind="DataAtRisk"}) > 0
  summary: Data may be deleted when a pod or its volume is torn down.
  description: >-
    {{ $value }} node(s) have data at risk, among them NODES.
    Their DataAtRisk events say where, and how to save it.
dataLost:
  nodes: sum by (node) (increase(sandsweep_data_losses_total[1h])) > 0
  summary: The teardown of a pod has deleted somebody's files.
  description: >-
    {{ $value }} node(s) lost files in the last hour, among them NODES.
    Their DataLost events say which.
dataQuarantined:
  nodes: sum by (node) (sandsweep_quarantine_entries) > 0
  summary: Files that never reached their volume are waiting in quarantine.
  description: >-
    {{ $value }} node(s) hold what may be somebody's only copy, among them NODES.
    `sandsweep quarantine list` there says whose it is.
brokenMount:
  nodes: sum by (node) (sandsweep_findings{kind="BrokenMount"}) > 0
  summary: Running pods have volumes whose FUSE daemon has gone.
  description: >-
    {{ $value }} node(s) have pods that cannot use a volume, among them NODES.
    Their BrokenMount events name the pods.
volumeReadOnly:
  nodes: sum by (node) (sandsweep_findings{kind="VolumeReadOnly"}) > 0
  summary: Running pods have volumes that the kernel has turned read-only.
  description: >-
    {{ $value }} node(s) have pods whose writes fail, among them NODES.
    Their VolumeReadOnly events name the pods.
volumeNotStaged:
  nodes: sum by (node) (sandsweep_findings{kind=~"VolumeNotStaged|VolumeNotMounted"}) > 0
  summary: Pods write to their node's disk instead of their volume.
  description: >-
    {{ $value }} node(s) have pods whose writes miss their volume, among them NODES.
    Their VolumeNotStaged or VolumeNotMounted events name the pods.
volumesShareDevice:
  nodes: sum by (node) (sandsweep_findings{kind="VolumesShareDevice"}) > 0
  summary: Two volumes are mounted from one device, so a pod may write to the wrong disk.
  description: >-
    {{ $value }} node(s) have a stale staging mount, among them NODES.
    Their VolumesShareDevice events name the volumes.
volumeNotReleased:
  nodes: sum by (node) (sandsweep_findings{kind=~"MountPinned|OrphanedStaging|VolumeNotReleased"}) > 0
  summary: Volumes that no pod uses are still held by their node.
  description: >-
    {{ $value }} node(s) keep volumes that may be needed elsewhere, among them NODES.
    `sandsweep scan` there says what holds each.
mountsPilingUp:
  nodes: sum by (node) (sandsweep_findings{kind=~"MountStack|MountTableFull"}) > 0
  summary: A path is mounted over and over, or a mount table is nearly full.
  description: >-
    {{ $value }} node(s) are heading for fs.mount-max, among them NODES.
    `sandsweep scan` there gives the path and the counts.
dyingCgroups:
  nodes: sum by (node) (sandsweep_findings{kind="DyingCgroups"}) > 0
  summary: Removed cgroups are piling up in the kernel.
  description: >-
    {{ $value }} node(s) lose memory to dying cgroups, among them NODES.
    sandsweep_dying_cgroups shows how fast they grow.
loopNotRunning:
  nodes: >-
    max by (node) (time() - sandsweep_last_pass_timestamp_seconds > STALE_SECONDS
    or up{job="sandsweep"} == 0
    or label_replace(absent(up{job="sandsweep"}), "node", "(no target is scraped)", "", ""))
  summary: sandsweep is not finishing its passes, or cannot be scraped.
  description: >-
    The other alerts cannot be trusted for these nodes, and perhaps more: NODES.
