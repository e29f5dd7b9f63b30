# For `promtool test rules`: each alert of the chart's default rules, with its message.
# A check without exp_alerts expects none.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: UnmountStuck fires after 15m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x5 1x17 stale}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepUnmountStuck}
      - eval_time: 20m
        alertname: SandsweepUnmountStuck
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a has ended, and one of its volumes was not unmounted.
              description: 'Cause: HeldMount (UnmountStuck). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 23m, alertname: SandsweepUnmountStuck}

  - name: CgroupStuck fires after 15m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="StrayProcesses", cause="ProcessesStillRun", stuck="true"}', values: _x5 1x17 stale}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepCgroupStuck}
      - eval_time: 20m
        alertname: SandsweepCgroupStuck
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a has ended, and its processes or its cgroup stayed.
              description: 'Cause: ProcessesStillRun (StrayProcesses). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 23m, alertname: SandsweepCgroupStuck}

  - name: DirectoryStuck fires after 60m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="TeardownFailed", cause="StepFailed", stuck="true"}', values: _x5 1x62 stale}
    alert_rule_test:
      - {eval_time: 64m, alertname: SandsweepDirectoryStuck}
      - eval_time: 65m
        alertname: SandsweepDirectoryStuck
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a has ended, and its directory was not removed.
              description: 'Cause: StepFailed (TeardownFailed). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 68m, alertname: SandsweepDirectoryStuck}

  - name: PodOverdue fires after 15m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="FinalizerPending", cause="Finalizers", stuck="true"}', values: _x5 1x17 stale}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepPodOverdue}
      - eval_time: 20m
        alertname: SandsweepPodOverdue
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a does not finish terminating.
              description: 'Cause: Finalizers (FinalizerPending). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 23m, alertname: SandsweepPodOverdue}

  - name: DataAtRisk fires after 0m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="DataAtRisk", cause="ForeignMount", stuck="false"}', values: _x5 1x2 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: SandsweepDataAtRisk}
      - eval_time: 5m
        alertname: SandsweepDataAtRisk
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a has files that its teardown could delete.
              description: 'Cause: ForeignMount (DataAtRisk). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 8m, alertname: SandsweepDataAtRisk}

  - name: DataLossNear fires after 0m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="DataAtRisk", cause="StrandedFiles", stuck="false", loss_near="true"}', values: _x5 1x2 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: SandsweepDataLossNear}
      - eval_time: 5m
        alertname: SandsweepDataLossNear
        exp_alerts:
          - exp_labels: {severity: critical, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a is ending now, and its teardown can delete files at any moment.
              description: 'Cause: StrandedFiles (DataAtRisk). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 8m, alertname: SandsweepDataLossNear}

  - name: VolumeNotStaged fires after 1m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="VolumeNotStaged", cause="NotStaged", stuck="false"}', values: _x5 1x3 stale}
    alert_rule_test:
      - {eval_time: 5m, alertname: SandsweepVolumeNotStaged}
      - eval_time: 6m
        alertname: SandsweepVolumeNotStaged
        exp_alerts:
          - exp_labels: {severity: critical, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a writes to the node's disk instead of its volume.
              description: 'Cause: NotStaged (VolumeNotStaged). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 9m, alertname: SandsweepVolumeNotStaged}

  - name: VolumesShareDevice fires after 1m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", reason="VolumesShareDevice", cause="SharedDevice", stuck="false"}', values: _x5 1x3 stale}
    alert_rule_test:
      - {eval_time: 5m, alertname: SandsweepVolumesShareDevice}
      - eval_time: 6m
        alertname: SandsweepVolumesShareDevice
        exp_alerts:
          - exp_labels: {severity: critical, node: a}
            exp_annotations:
              summary: Two volumes on a are mounted from one device, so a pod may write to the wrong disk.
              description: 'Cause: SharedDevice (VolumesShareDevice). Run: kubectl sandsweep why node/a'
      - {eval_time: 9m, alertname: SandsweepVolumesShareDevice}

  - name: BrokenMount fires after 5m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="BrokenMount", cause="DaemonGone", stuck="false"}', values: _x5 1x7 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: SandsweepBrokenMount}
      - eval_time: 10m
        alertname: SandsweepBrokenMount
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a cannot use a volume, because its mount is broken.
              description: 'Cause: DaemonGone (BrokenMount). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 13m, alertname: SandsweepBrokenMount}

  - name: MountFailing fires after 15m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="MountFailing", cause="MountFails", stuck="false"}', values: _x5 1x17 stale}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepMountFailing}
      - eval_time: 20m
        alertname: SandsweepMountFailing
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a cannot start, because the driver fails to mount its volume.
              description: 'Cause: MountFails (MountFailing). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 23m, alertname: SandsweepMountFailing}

  - name: VolumeReadOnly fires after 5m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="VolumeReadOnly", cause="TurnedReadOnly", stuck="false"}', values: _x5 1x7 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: SandsweepVolumeReadOnly}
      - eval_time: 10m
        alertname: SandsweepVolumeReadOnly
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a has a volume that the kernel has turned read-only.
              description: 'Cause: TurnedReadOnly (VolumeReadOnly). Run: kubectl sandsweep why -n shop db-0'
      - {eval_time: 13m, alertname: SandsweepVolumeReadOnly}

  - name: VolumeNotReleased fires after 30m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", reason="OrphanedStaging", cause="StagedForNoPod", stuck="false"}', values: _x5 1x32 stale}
    alert_rule_test:
      - {eval_time: 34m, alertname: SandsweepVolumeNotReleased}
      - eval_time: 35m
        alertname: SandsweepVolumeNotReleased
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations:
              summary: A volume that no pod uses is still held by a.
              description: 'Cause: StagedForNoPod (OrphanedStaging). Run: kubectl sandsweep why node/a'
      - {eval_time: 38m, alertname: SandsweepVolumeNotReleased}

  - name: MountsPilingUp fires after 15m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", reason="MountStack", cause="MountStack", stuck="false"}', values: _x5 1x17 stale}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepMountsPilingUp}
      - eval_time: 20m
        alertname: SandsweepMountsPilingUp
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations:
              summary: A path on a is mounted over and over, or its mount table is nearly full.
              description: 'Cause: MountStack (MountStack). Run: kubectl sandsweep why node/a'
      - {eval_time: 23m, alertname: SandsweepMountsPilingUp}

  - name: VolumeLeftBehind outwaits Marathon's reconciliation and the next count, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", reason="VolumeLeftBehind", cause="TaskUnreachable", stuck="false"}', values: _x5 1x27 stale}
    alert_rule_test:
      - {eval_time: 29m, alertname: SandsweepVolumeLeftBehind}
      - eval_time: 30m
        alertname: SandsweepVolumeLeftBehind
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations:
              summary: A Marathon app is cut off from its persistent volume on a.
              description: 'Do not wipe the instance. On that Mesos agent, run: sandsweep volumes'
      - {eval_time: 33m, alertname: SandsweepVolumeLeftBehind}

  - name: DyingCgroups fires after 60m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", reason="DyingCgroups", cause="ManyDyingCgroups", stuck="false"}', values: _x5 1x62 stale}
    alert_rule_test:
      - {eval_time: 64m, alertname: SandsweepDyingCgroups}
      - eval_time: 65m
        alertname: SandsweepDyingCgroups
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations:
              summary: Removed cgroups are piling up in the kernel of a.
              description: 'Cause: ManyDyingCgroups (DyingCgroups). Run: kubectl sandsweep why node/a'
      - {eval_time: 68m, alertname: SandsweepDyingCgroups}

  - name: LogsNotKept fires after 15m, and ends with its finding
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", reason="LogsNotKept", cause="LogsNotKept", stuck="false"}', values: _x5 1x17 stale}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepLogsNotKept}
      - eval_time: 20m
        alertname: SandsweepLogsNotKept
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations:
              summary: sandsweep cannot keep some of the logs on a.
              description: 'Cause: LogsNotKept (LogsNotKept). Run: kubectl sandsweep why node/a'
      - {eval_time: 23m, alertname: SandsweepLogsNotKept}

  - name: a name that a shell would split stays out of the command
    interval: 1m
    input_series:
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="a;b", reason="BrokenMount", cause="DaemonGone", stuck="false"}', values: 1x6}
    alert_rule_test:
      - eval_time: 5m
        alertname: SandsweepBrokenMount
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: a;b}
            exp_annotations:
              summary: Pod shop/a;b on a cannot use a volume, because its mount is broken.
              description: 'Cause: DaemonGone (BrokenMount). Run: kubectl sandsweep why node/a'

  - name: a loss alerts for an hour, also one from before its agent's first scrape
    interval: 1m
    input_series:
      - {series: 'sandsweep_data_losses_total{node="a"}', values: 0x5 1x100}
      - {series: 'sandsweep_data_losses_total{node="new"}', values: _x6 1x100}
    alert_rule_test:
      - {eval_time: 5m, alertname: SandsweepDataLost}
      - eval_time: 7m
        alertname: SandsweepDataLost
        exp_alerts:
          - exp_labels: {severity: critical, node: a}
            exp_annotations:
              summary: The teardown of a pod on a has deleted files in the last hour.
              description: 'The event says which files. Run: kubectl get events -A --field-selector reason=DataLost'
          - exp_labels: {severity: critical, node: new}
            exp_annotations:
              summary: The teardown of a pod on new has deleted files in the last hour.
              description: 'The event says which files. Run: kubectl get events -A --field-selector reason=DataLost'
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
          - exp_labels: {severity: warning, node: a}
            exp_annotations:
              summary: Files that never reached their volume are waiting in the quarantine of a.
              description: 'They may be the only copy. Run: kubectl sandsweep quarantine list --node a'
      - {eval_time: 110m, alertname: SandsweepDataQuarantined}

  - name: a short API outage is quiet, and a long one outlasts a new agent
    interval: 1m
    input_series:
      - {series: 'sandsweep_desired_state_known{node="a", instance="old"}', values: 0x5 1x13 0x9 stale}
      - {series: 'sandsweep_desired_state_known{node="a", instance="new"}', values: _x32 0x9}
    alert_rule_test:
      - {eval_time: 19m, alertname: SandsweepCannotKnow}
      - eval_time: 35m
        alertname: SandsweepCannotKnow
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations:
              summary: sandsweep cannot tell which pods should run on a, so it neither cleans nor reports there.
              description: 'For the cause, run: kubectl sandsweep doctor --node a'

  - name: a loop that stops and a pod that cannot be scraped
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="healthy"}', values: 1x50}
      - {series: 'sandsweep_last_pass_timestamp_seconds{node="healthy"}', values: 0+60x50}
      - {series: 'up{job="sandsweep", node="stalled"}', values: 1x50}
      - {series: 'sandsweep_last_pass_timestamp_seconds{node="stalled"}', values: 0+60x20 1200x30}
      - {series: 'up{job="sandsweep", node="down"}', values: 1x20 0x30}
      - {series: 'up{job="another", node="healthy"}', values: 0x50}
    alert_rule_test:
      - {eval_time: 20m, alertname: SandsweepLoopNotRunning}
      - eval_time: 40m
        alertname: SandsweepLoopNotRunning
        exp_alerts:
          - exp_labels: {severity: warning, node: down}
            exp_annotations:
              summary: sandsweep on down does not finish its passes, or cannot be scraped.
              description: 'The other alerts are silent there, whatever happens. Run: kubectl sandsweep doctor --node down'
          - exp_labels: {severity: warning, node: stalled}
            exp_annotations:
              summary: sandsweep on stalled does not finish its passes, or cannot be scraped.
              description: 'The other alerts are silent there, whatever happens. Run: kubectl sandsweep doctor --node stalled'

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
              summary: No sandsweep agent is scraped.
              description: 'The other alerts are silent there, whatever happens. Run: kubectl sandsweep doctor'

  - name: an outage says how many nodes it has hit
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x4 0x9}
      - {series: 'up{job="sandsweep", node="b"}', values: 1x4 0x9}
      - {series: 'up{job="sandsweep", node="c"}', values: 1x4 0x9}
      - {series: 'up{job="sandsweep", node="d"}', values: 1x4 0x9}
      - {series: 'up{job="sandsweep", node="e"}', values: 1x4 0x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: SandsweepFleetOutage}
      - eval_time: 10m
        alertname: SandsweepFleetOutage
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: 5 nodes have stuck pods, failing volumes, or an agent that does not work.
              description: 'Look for one cause behind them all, such as the API server, the storage or the network. Run: kubectl sandsweep status'
