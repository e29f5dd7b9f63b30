# The alerts. templates/prometheusrule.yaml completes them, from their `key` in values.yaml.
#
# An alert's labels say only where the trouble is: cluster, node, namespace and pod. A label that
# changed would start a new alert and a new `for`, so the cause goes in the description.
#
# Each has one of these:
#   stuck      selects the stuck pods that open it. The pod then stays with it, whatever its reason.
#   findings   selects other findings
#   expr       a whole expression
# With `heldBack`, it does not open while SandsweepFleetOutage fires.
#
# The template fills in the words in capitals. NODE stands for the labels of a node, and POD for
# those of a pod.

# Every open finding, without the agent's `instance`. A new agent needs SETTLE_SECONDS to find again
# what the last one had found, so until then the last one's findings are kept. The value is when an
# agent last reported it.
record: >-
  max by (POD, reason, cause, stuck, loss_near) (
    label_replace(label_replace(sandsweep_open_findings,
      "namespace", "$1", "pod_namespace", "(.*)"), "pod", "$1", "pod_name", "(.*)") * 0 + time()
    or label_replace(max by (NODE) (sandsweep_quarantine_entries > 0), "reason", "DataQuarantined", "", "") * 0 + time()
    or (
      FINDINGS > time() - SETTLE_SECONDS - 600
      and on (NODE) last_over_time(up{job="sandsweep"}[3m])
      unless on (NODE) sandsweep_desired_state_known_seconds > SETTLE_SECONDS
    )
  )

# In the order of their evaluation: the first holds back others in the round in which it fires.
alerts:
  - key: fleetOutage
    expr: >-
      count by (CLUSTER) (max by (NODE) (up{job="sandsweep"}) and on (NODE) (
        FINDINGS{stuck="true", reason!="DirectoryStuck"}
        or FINDINGS{reason=~"BrokenMount|MountFailing|VolumeReadOnly"}
        or max by (NODE) (sandsweep_desired_state_known) == 0
        or NOT_RUNNING
      )) >= FLEET_MIN_NODES
      >= on (CLUSTER) count by (CLUSTER) (max by (NODE) (up{job="sandsweep"})) * FLEET_PERCENT / 100
    summary: '{{ $value }} nodes have stuck pods, failing volumes, or an agent that does not work.'
    description: >-
      Look for one cause behind them all, such as the API server, the storage or the network.
      Run: kubectl sandsweep status

  - key: unmountStuck
    stuck: reason=~"UnmountStuck|MountPinned"
    heldBack: true
    summary: SUBJECT has ended, and one of its volumes was not unmounted.
  - key: cgroupStuck
    stuck: reason=~"CgroupStuck|StrayProcesses"
    heldBack: true
    summary: SUBJECT has ended, and its processes or its cgroup stayed.
  - key: directoryStuck
    stuck: reason=~"DirectoryStuck|TeardownFailed"
    heldBack: true
    summary: SUBJECT has ended, and its directory was not removed.
  # Every other reason, so that no stuck pod is without an alert.
  - key: podOverdue
    stuck: reason!~"UnmountStuck|MountPinned|CgroupStuck|StrayProcesses|DirectoryStuck|TeardownFailed"
    heldBack: true
    summary: SUBJECT does not finish terminating.

  - key: dataAtRisk
    findings: reason="DataAtRisk"
    summary: SUBJECT has files that its teardown could delete.
  - key: dataLossNear
    findings: loss_near="true"
    summary: SUBJECT is ending now, and its teardown can delete files at any moment.
  - key: volumeNotStaged
    findings: reason=~"VolumeNotStaged|VolumeNotMounted"
    summary: SUBJECT writes to the node's disk instead of its volume.
  - key: volumesShareDevice
    findings: reason="VolumesShareDevice"
    summary: Two volumes on WHERE are mounted from one device, so a pod may write to the wrong disk.
  - key: dataLost
    # increase() misses a loss from before an agent's first scrape. The dashboard repeats this condition.
    expr: >-
      max by (NODE) (
        increase(sandsweep_data_losses_total[1h]) > 0
        or (sandsweep_data_losses_total > 0 unless last_over_time(sandsweep_data_losses_total[3h] offset 1h))
      )
    summary: The teardown of a pod on WHERE has deleted files in the last hour.
    description: >-
      The event says which files. Run: kubectl get events -A --field-selector reason=DataLost
  - key: dataQuarantined
    findings: reason="DataQuarantined"
    summary: Files that never reached their volume are waiting in the quarantine of WHERE.
    description: >-
      They may be the only copy. Run: kubectl sandsweep quarantine list --node {{ $labels.node }}

  - key: brokenMount
    findings: reason="BrokenMount"
    heldBack: true
    summary: >-
      {{ if $labels.pod }}SUBJECT cannot use a volume, because its mount is broken.{{ else }}A volume on WHERE has a broken mount, or has lost its device.{{ end }}
  - key: mountFailing
    findings: reason="MountFailing"
    heldBack: true
    summary: SUBJECT cannot start, because the driver fails to mount its volume.
  - key: volumeReadOnly
    findings: reason="VolumeReadOnly"
    heldBack: true
    summary: SUBJECT has a volume that the kernel has turned read-only.
  - key: volumeNotReleased
    findings: reason=~"MountPinned|OrphanedStaging|VolumeNotReleased", stuck="false"
    heldBack: true
    summary: A volume that no pod uses is still held by WHERE.
  - key: volumeLeftBehind
    findings: reason="VolumeLeftBehind"
    summary: A Marathon app is cut off from its persistent volume on WHERE.
    description: 'Do not wipe the instance. On that Mesos agent, run: sandsweep volumes'
  - key: mountsPilingUp
    findings: reason=~"MountStack|MountTableFull"
    summary: A path on WHERE is mounted over and over, or its mount table is nearly full.
  - key: dyingCgroups
    findings: reason="DyingCgroups"
    summary: Removed cgroups are piling up in the kernel of WHERE.
  - key: logsNotKept
    findings: reason="LogsNotKept"
    summary: sandsweep cannot keep some of the logs on WHERE.

  - key: cannotKnow
    # The second half covers the time between one agent and the next.
    expr: >-
      (max by (NODE) (sandsweep_desired_state_known)
      or max by (NODE) (last_over_time(sandsweep_desired_state_known[3m]))) == 0
    heldBack: true
    summary: sandsweep cannot tell which pods should run on WHERE, so it neither cleans nor reports there.
    description: 'For the cause, run: kubectl sandsweep doctor --node {{ $labels.node }}'
  - key: loopNotRunning
    # One alert with no node stands for a cluster whose targets have all gone, or for no target at all.
    expr: >-
      NOT_RUNNING
      or (max by (CLUSTER) (max_over_time(TARGETS[1d])) unless on (CLUSTER) TARGETS)
      or max(absent(max_over_time(TARGETS[1d])))
    heldBack: true
    summary: >-
      {{ if $labels.node }}sandsweep on WHERE does not finish its passes, or cannot be scraped.{{ else }}No sandsweep agent is scraped.{{ end }}
    description: >-
      The other alerts are silent there, whatever happens.
      Run: kubectl sandsweep doctor{{ with $labels.node }} --node {{ . }}{{ end }}
