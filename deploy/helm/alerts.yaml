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
cannotKnow:
  nodes: min by (node) (sandsweep_desired_state_known) == 0
  summary: sandsweep cannot tell which pods are wanted, so it neither cleans nor reports.
  description: >-
    {{ $value }} node(s) are blind, among them NODES. The pod's log gives the reason.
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
volumeNotStaged:
  nodes: sum by (node) (sandsweep_findings{kind="VolumeNotStaged"}) > 0
  summary: Pods write to their node's disk instead of their volume.
  description: >-
    {{ $value }} node(s) have pods whose writes miss their volume, among them NODES.
    Their VolumeNotStaged events name the pods.
volumeNotReleased:
  nodes: sum by (node) (sandsweep_findings{kind=~"MountPinned|OrphanedStaging"}) > 0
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
