# For `promtool test rules`, against the chart's default rules. A check without exp_alerts expects none.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a storage outage on three nodes is one alert, which ends with it
    interval: 1m
    input_series:
      - {series: 'sandsweep_stuck_unmounts{node="a"}', values: 0 4x20 0x5}
      - {series: 'sandsweep_stuck_unmounts{node="b"}', values: 0 1x20 0x5}
      - {series: 'sandsweep_stuck_unmounts{node="c"}', values: 0 9x20 0x5}
      - {series: 'sandsweep_stuck_unmounts{node="healthy"}', values: 0x27}
    alert_rule_test:
      - {eval_time: 15m, alertname: SandsweepUnmountStuck}
      - eval_time: 16m
        alertname: SandsweepUnmountStuck
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Volumes of deleted or finished pods cannot be unmounted.
              description: >-
                3 node(s) have mounts that outlive their pods, among them a, b, c.
                `kubectl sandsweep status` says who holds each.
      - {eval_time: 23m, alertname: SandsweepUnmountStuck}

  - name: a cgroup that clears by itself is quiet, and one that stays is not
    interval: 1m
    input_series:
      - {series: 'sandsweep_stuck_cgroups{node="a"}', values: 1x10 0x40}
      - {series: 'sandsweep_stuck_cgroups{node="b"}', values: 0x20 2x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: SandsweepCgroupStuck}
      - eval_time: 40m
        alertname: SandsweepCgroupStuck
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Cgroups of deleted or finished pods cannot be removed.
              description: >-
                1 node(s) have cgroups that outlive their pods, among them b.
                `kubectl sandsweep status` names the tasks in each.

  - name: a short API outage is quiet, and a long one is one alert
    interval: 1m
    input_series:
      - {series: 'sandsweep_desired_state_known{node="a"}', values: 0x5 1x14 0x30}
      - {series: 'sandsweep_desired_state_known{node="b"}', values: 0x5 1x14 0x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: SandsweepCannotKnow}
      - eval_time: 40m
        alertname: SandsweepCannotKnow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: sandsweep cannot tell which pods are wanted, so it neither cleans nor reports.
              description: 2 node(s) are blind, among them a, b. The pod's log gives the reason.

  - name: a loss alerts for an hour
    interval: 1m
    input_series:
      - {series: 'sandsweep_data_losses_total{node="a"}', values: 0x5 1x100}
    alert_rule_test:
      - {eval_time: 5m, alertname: SandsweepDataLost}
      - eval_time: 7m
        alertname: SandsweepDataLost
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The teardown of a pod has deleted somebody's files.
              description: >-
                1 node(s) lost files in the last hour, among them a.
                Their DataLost events say which.
      - {eval_time: 70m, alertname: SandsweepDataLost}

  - name: quarantined data alerts until it is purged
    interval: 1m
    input_series:
      - {series: 'sandsweep_quarantine_entries{node="a"}', values: 0x5 1x100 0x5}
    alert_rule_test:
      - {eval_time: 5m, alertname: SandsweepDataQuarantined}
      - eval_time: 100m
        alertname: SandsweepDataQuarantined
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Files that never reached their volume are waiting in quarantine.
              description: >-
                1 node(s) hold what may be somebody's only copy, among them a.
                `sandsweep quarantine list` there says whose it is.
      - {eval_time: 110m, alertname: SandsweepDataQuarantined}

  - name: a loop that stops and a pod that cannot be scraped
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="healthy"}', values: 1x50}
      - {series: 'sandsweep_last_pass_timestamp_seconds{job="sandsweep", node="healthy"}', values: 0+60x50}
      - {series: 'up{job="sandsweep", node="stalled"}', values: 1x50}
      - {series: 'sandsweep_last_pass_timestamp_seconds{job="sandsweep", node="stalled"}', values: 0+60x20 1200x30}
      - {series: 'up{job="sandsweep", node="down"}', values: 1x20 0x30}
      - {series: 'up{job="another", node="healthy"}', values: 0x50}
    alert_rule_test:
      - {eval_time: 20m, alertname: SandsweepLoopNotRunning}
      - eval_time: 40m
        alertname: SandsweepLoopNotRunning
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: sandsweep is not finishing its passes, or cannot be scraped.
              description: "The other alerts cannot be trusted for these nodes, and perhaps more: down, stalled."

  - name: no target at all is not an all-clear
    interval: 1m
    input_series:
      - {series: 'up{job="another"}', values: 1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: SandsweepLoopNotRunning
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: sandsweep is not finishing its passes, or cannot be scraped.
              description: "The other alerts cannot be trusted for these nodes, and perhaps more: (no target is scraped)."

  - name: BrokenMount alerts once it has lasted, and another kind does not
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a", kind="BrokenMount"}', values: 0x5 2x80}
      - {series: 'sandsweep_findings{node="other", kind="LeakedRuntimeMount"}', values: 1x86}
    alert_rule_test:
      - {eval_time: 10m, alertname: SandsweepBrokenMount}
      - eval_time: 11m
        alertname: SandsweepBrokenMount
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Running pods have volumes whose FUSE daemon has gone.
              description: >-
                1 node(s) have pods that cannot use a volume, among them a.
                Their BrokenMount events name the pods.

  - name: VolumeNotStaged alerts once it has lasted, and another kind does not
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a", kind="VolumeNotStaged"}', values: 0x5 2x80}
      - {series: 'sandsweep_findings{node="other", kind="LeakedRuntimeMount"}', values: 1x86}
    alert_rule_test:
      - {eval_time: 6m, alertname: SandsweepVolumeNotStaged}
      - eval_time: 7m
        alertname: SandsweepVolumeNotStaged
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Pods write to their node's disk instead of their volume.
              description: >-
                1 node(s) have pods whose writes miss their volume, among them a.
                Their VolumeNotStaged or VolumeNotMounted events name the pods.

  - name: MountPinned or OrphanedStaging alerts once it has lasted, and another kind does not
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a", kind="MountPinned"}', values: 0x5 2x80}
      - {series: 'sandsweep_findings{node="b", kind="OrphanedStaging"}', values: 0x5 2x80}
      - {series: 'sandsweep_findings{node="other", kind="LeakedRuntimeMount"}', values: 1x86}
    alert_rule_test:
      - {eval_time: 35m, alertname: SandsweepVolumeNotReleased}
      - eval_time: 36m
        alertname: SandsweepVolumeNotReleased
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Volumes that no pod uses are still held by their node.
              description: >-
                2 node(s) keep volumes that may be needed elsewhere, among them a, b.
                `sandsweep scan` there says what holds each.

  - name: MountStack or MountTableFull alerts once it has lasted, and another kind does not
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a", kind="MountStack"}', values: 0x5 2x80}
      - {series: 'sandsweep_findings{node="b", kind="MountTableFull"}', values: 0x5 2x80}
      - {series: 'sandsweep_findings{node="other", kind="LeakedRuntimeMount"}', values: 1x86}
    alert_rule_test:
      - {eval_time: 20m, alertname: SandsweepMountsPilingUp}
      - eval_time: 21m
        alertname: SandsweepMountsPilingUp
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A path is mounted over and over, or a mount table is nearly full.
              description: >-
                2 node(s) are heading for fs.mount-max, among them a, b.
                `sandsweep scan` there gives the path and the counts.

  - name: DyingCgroups alerts once it has lasted, and another kind does not
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a", kind="DyingCgroups"}', values: 0x5 2x80}
      - {series: 'sandsweep_findings{node="other", kind="LeakedRuntimeMount"}', values: 1x86}
    alert_rule_test:
      - {eval_time: 65m, alertname: SandsweepDyingCgroups}
      - eval_time: 66m
        alertname: SandsweepDyingCgroups
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Removed cgroups are piling up in the kernel.
              description: >-
                1 node(s) lose memory to dying cgroups, among them a.
                sandsweep_dying_cgroups shows how fast they grow.

  - name: PodOverdue or FinalizerPending alerts after 15m, until it ends
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a",kind="PodOverdue"}', values: 0x4 1x70 0x5}
      - {series: 'sandsweep_findings{node="b",kind="FinalizerPending"}', values: 0x4 1x70 0x5}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepPodOverdue}
      - eval_time: 20m
        alertname: SandsweepPodOverdue
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Deleted pods stay Terminating, with no stuck mount or cgroup to explain it.
              description: >-
                2 node(s) have pods that are overdue, among them a, b.
                `kubectl sandsweep status` gives the cause for each.
      - {eval_time: 78m, alertname: SandsweepPodOverdue}

  - name: DirectoryStuck or TeardownFailed alerts after 1h, until it ends
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a",kind="DirectoryStuck"}', values: 0x4 1x70 0x5}
      - {series: 'sandsweep_findings{node="b",kind="TeardownFailed"}', values: 0x4 1x70 0x5}
    alert_rule_test:
      - {eval_time: 64m, alertname: SandsweepDirectoryStuck}
      - eval_time: 65m
        alertname: SandsweepDirectoryStuck
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Directories of deleted pods cannot be removed, or a step of a teardown keeps failing.
              description: >-
                2 node(s) keep what deleted pods left, among them a, b.
                `kubectl sandsweep status` says why.
      - {eval_time: 78m, alertname: SandsweepDirectoryStuck}

  - name: DataAtRisk alerts after 0m, until it ends
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a",kind="DataAtRisk"}', values: 0x4 1x70 0x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: SandsweepDataAtRisk}
      - eval_time: 5m
        alertname: SandsweepDataAtRisk
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Data may be deleted when a pod or its volume is torn down.
              description: >-
                1 node(s) have data at risk, among them a.
                Their DataAtRisk events say where, and how to save it.
      - {eval_time: 78m, alertname: SandsweepDataAtRisk}

  - name: VolumeReadOnly alerts after 5m, until it ends
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a",kind="VolumeReadOnly"}', values: 0x4 1x70 0x5}
    alert_rule_test:
      - {eval_time: 9m, alertname: SandsweepVolumeReadOnly}
      - eval_time: 10m
        alertname: SandsweepVolumeReadOnly
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Running pods have volumes that the kernel has turned read-only.
              description: >-
                1 node(s) have pods whose writes fail, among them a.
                Their VolumeReadOnly events name the pods.
      - {eval_time: 78m, alertname: SandsweepVolumeReadOnly}

  - name: VolumesShareDevice alerts after 1m, until it ends
    interval: 1m
    input_series:
      - {series: 'sandsweep_findings{node="a",kind="VolumesShareDevice"}', values: 0x4 1x70 0x5}
    alert_rule_test:
      - {eval_time: 5m, alertname: SandsweepVolumesShareDevice}
      - eval_time: 6m
        alertname: SandsweepVolumesShareDevice
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Two volumes are mounted from one device, so a pod may write to the wrong disk.
              description: >-
                1 node(s) have a stale staging mount, among them a.
                Their VolumesShareDevice events name the volumes.
      - {eval_time: 78m, alertname: SandsweepVolumesShareDevice}
