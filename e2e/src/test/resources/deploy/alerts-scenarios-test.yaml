# For `promtool test rules`: what the chart's default rules do over time, and with many nodes.
# Each check lists every alert that fires then. A check without exp_samples expects none.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: five nodes that are stuck for five minutes in turn fire nothing
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="a"}', values: 3600x30}
      - {series: 'up{job="sandsweep", node="b"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="b"}', values: 3600x30}
      - {series: 'up{job="sandsweep", node="c"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="c"}', values: 3600x30}
      - {series: 'up{job="sandsweep", node="d"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="d"}', values: 3600x30}
      - {series: 'up{job="sandsweep", node="e"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="e"}', values: 3600x30}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x1 1x4 stale}
      - {series: 'sandsweep_open_findings{node="b", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x5 1x4 stale}
      - {series: 'sandsweep_open_findings{node="c", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x9 1x4 stale}
      - {series: 'sandsweep_open_findings{node="d", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x13 1x4 stale}
      - {series: 'sandsweep_open_findings{node="e", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x17 1x4 stale}
    promql_expr_test:
      - {eval_time: 30m, expr: 'max_over_time(ALERTS{alertstate="firing"}[30m])'}
      - eval_time: 20m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="pending"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="e", pod="db-0"}', value: 1}

  - name: two pods of one node each wait for themselves
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="a"}', values: 3600x30}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: 1x30}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-1", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x10 1x20}
    promql_expr_test:
      - eval_time: 24m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-0"}', value: 1}
      - eval_time: 25m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-0"}', value: 1}
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-1"}', value: 1}

  - name: a pod keeps its alert and its wait when its cause changes
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="a"}', values: 3600x30}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: 1x4 stale}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="WaitingForKubelet", cause="WaitingForKubelet", stuck="true"}', values: _x5 1x2 stale}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="MountPinned", cause="MountPinned", stuck="true"}', values: _x8 1x8 stale}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="PodOverdue", cause="DriverDown", stuck="true"}', values: _x17 1x9 stale}
    promql_expr_test:
      - eval_time: 14m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
      - eval_time: 15m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-0"}', value: 1}
      - eval_time: 26m
        expr: count by (alertname, node, pod) (ALERTS{alertname=~".+"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-0"}', value: 1}
      - eval_time: 27m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
    alert_rule_test:
      - eval_time: 20m
        alertname: SandsweepUnmountStuck
        exp_alerts:
          - exp_labels: {severity: warning, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a has ended, and one of its volumes was not unmounted.
              description: 'Cause: DriverDown (PodOverdue). Run: kubectl sandsweep why -n shop db-0'

  - name: a stuck pod has one alert for that, whatever its reason, and so have the pods that are too many to name
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x40}
      - {series: 'sandsweep_desired_state_known_seconds{node="a"}', values: 3600x40}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="pinned", reason="MountPinned", cause="MountPinned", stuck="true"}', values: 1x40}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="files", reason="DataAtRisk", cause="StrandedFiles", stuck="true"}', values: 1x40}
      - {series: 'sandsweep_open_findings{node="a", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: 30x40}
    promql_expr_test:
      - eval_time: 40m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="pinned"}', value: 1}
          - {labels: '{alertname="SandsweepPodOverdue", node="a", pod="files"}', value: 1}
          - {labels: '{alertname="SandsweepDataAtRisk", node="a", pod="files"}', value: 1}
          - {labels: '{alertname="SandsweepUnmountStuck", node="a"}', value: 1}

  # The old agent ends at 10m. The new one is scraped from 12m, and has its findings at 14m.
  - name: a rolling upgrade restarts no wait and ends no alert, but for what has ended meanwhile
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", instance="old", node="a"}', values: 1x9 stale}
      - {series: 'sandsweep_desired_state_known_seconds{instance="old", node="a"}', values: 3600x9 stale}
      - {series: 'sandsweep_open_findings{instance="old", node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: 1x9 stale}
      - {series: 'sandsweep_open_findings{instance="old", node="a", pod_namespace="shop", pod_name="gone", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x2 1x7 stale}
      - {series: 'sandsweep_quarantine_entries{instance="old", node="a"}', values: 1x9 stale}
      - {series: 'up{job="sandsweep", instance="new", node="a"}', values: _x12 1x18}
      - {series: 'sandsweep_desired_state_known_seconds{instance="new", node="a"}', values: _x12 0+60x18}
      - {series: 'sandsweep_open_findings{instance="new", node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x14 1x16}
      - {series: 'sandsweep_quarantine_entries{instance="new", node="a"}', values: _x12 0 1x17}
    promql_expr_test:
      - eval_time: 11m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepDataQuarantined", node="a"}', value: 1}
      - eval_time: 12m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepDataQuarantined", node="a"}', value: 1}
      - eval_time: 15m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-0"}', value: 1}
          - {labels: '{alertname="SandsweepDataQuarantined", node="a"}', value: 1}
      - eval_time: 17m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-0"}', value: 1}
          - {labels: '{alertname="SandsweepDataQuarantined", node="a"}', value: 1}

  - name: a node that is removed takes its pods with it
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="b"}', values: 1x20}
      - {series: 'sandsweep_desired_state_known_seconds{node="b"}', values: 3600x20}
      - {series: 'up{job="sandsweep", node="a"}', values: 1x9 stale}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: 1x9 stale}
    promql_expr_test:
      - eval_time: 15m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})

  - name: a second node at risk is a second ticket, and pages once its pod ends
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="a"}', values: 3600x30}
      - {series: 'up{job="sandsweep", node="b"}', values: 1x30}
      - {series: 'sandsweep_desired_state_known_seconds{node="b"}', values: 3600x30}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="DataAtRisk", cause="ForeignMount", stuck="false"}', values: 1x30}
      - {series: 'sandsweep_open_findings{node="b", pod_namespace="shop", pod_name="db-1", reason="DataAtRisk", cause="ForeignMount", stuck="false"}', values: _x10 1x9 stale}
      - {series: 'sandsweep_open_findings{node="b", pod_namespace="shop", pod_name="db-1", reason="DataAtRisk", cause="ForeignMount", stuck="false", loss_near="true"}', values: _x20 1x10}
    promql_expr_test:
      - eval_time: 9m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepDataAtRisk", node="a", pod="db-0"}', value: 1}
      - eval_time: 10m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepDataAtRisk", node="a", pod="db-0"}', value: 1}
          - {labels: '{alertname="SandsweepDataAtRisk", node="b", pod="db-1"}', value: 1}
      - eval_time: 19m
        expr: count by (alertname, node, pod) (ALERTS{severity="critical"})
      - eval_time: 20m
        expr: count by (alertname, node, pod) (ALERTS{severity="critical"})
        exp_samples:
          - {labels: '{alertname="SandsweepDataLossNear", node="b", pod="db-1"}', value: 1}
      - eval_time: 20m
        expr: count by (alertname, node, pod) (ALERTS{severity="warning"})
        exp_samples:
          - {labels: '{alertname="SandsweepDataAtRisk", node="a", pod="db-0"}', value: 1}
          - {labels: '{alertname="SandsweepDataAtRisk", node="b", pod="db-1"}', value: 1}

  - name: an outage of the API is one page
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x50}
      - {series: 'up{job="sandsweep", node="b"}', values: 1x50}
      - {series: 'up{job="sandsweep", node="c"}', values: 1x50}
      - {series: 'up{job="sandsweep", node="d"}', values: 1x50}
      - {series: 'up{job="sandsweep", node="e"}', values: 1x50}
      - {series: 'up{job="sandsweep", node="f"}', values: 1x50}
      - {series: 'sandsweep_desired_state_known{node="a"}', values: 1x4 0x34 1x10}
      - {series: 'sandsweep_desired_state_known{node="b"}', values: 1x4 0x34 1x10}
      - {series: 'sandsweep_desired_state_known{node="c"}', values: 1x4 0x34 1x10}
      - {series: 'sandsweep_desired_state_known{node="d"}', values: 1x4 0x34 1x10}
      - {series: 'sandsweep_desired_state_known{node="e"}', values: 1x4 0x34 1x10}
      - {series: 'sandsweep_desired_state_known{node="f"}', values: 1x4 0x34 1x10}
    promql_expr_test:
      - eval_time: 9m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
      - eval_time: 39m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepFleetOutage"}', value: 1}
      - eval_time: 40m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})

  # Node a was stuck before it, and node f stays stuck after it.
  - name: an outage of the storage is one page, which closes no ticket and hides no loss
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 1x70}
      - {series: 'sandsweep_desired_state_known_seconds{node="a"}', values: 3600x70}
      - {series: 'up{job="sandsweep", node="b"}', values: 1x70}
      - {series: 'sandsweep_desired_state_known_seconds{node="b"}', values: 3600x70}
      - {series: 'up{job="sandsweep", node="c"}', values: 1x70}
      - {series: 'sandsweep_desired_state_known_seconds{node="c"}', values: 3600x70}
      - {series: 'up{job="sandsweep", node="d"}', values: 1x70}
      - {series: 'sandsweep_desired_state_known_seconds{node="d"}', values: 3600x70}
      - {series: 'up{job="sandsweep", node="e"}', values: 1x70}
      - {series: 'sandsweep_desired_state_known_seconds{node="e"}', values: 3600x70}
      - {series: 'up{job="sandsweep", node="f"}', values: 1x70}
      - {series: 'sandsweep_desired_state_known_seconds{node="f"}', values: 3600x70}
      - {series: 'sandsweep_open_findings{node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: 1x49 stale}
      - {series: 'sandsweep_open_findings{node="b", pod_namespace="shop", pod_name="db-b", reason="UnmountStuck", cause="UnmountHangs", stuck="true"}', values: _x20 1x29 stale}
      - {series: 'sandsweep_open_findings{node="c", pod_namespace="shop", pod_name="db-c", reason="UnmountStuck", cause="UnmountHangs", stuck="true"}', values: _x20 1x29 stale}
      - {series: 'sandsweep_open_findings{node="d", pod_namespace="shop", pod_name="db-d", reason="VolumeReadOnly", cause="TurnedReadOnly", stuck="false"}', values: _x20 1x29 stale}
      - {series: 'sandsweep_open_findings{node="e", pod_namespace="shop", pod_name="db-e", reason="VolumeReadOnly", cause="TurnedReadOnly", stuck="false"}', values: _x20 1x29 stale}
      - {series: 'sandsweep_open_findings{node="f", pod_namespace="shop", pod_name="db-f", reason="UnmountStuck", cause="UnmountHangs", stuck="true"}', values: _x20 1x50}
      - {series: 'sandsweep_open_findings{node="b", pod_namespace="shop", pod_name="files", reason="DataAtRisk", cause="ForeignMount", stuck="false", loss_near="true"}', values: _x45 1 stale}
    promql_expr_test:
      - eval_time: 44m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepFleetOutage"}', value: 1}
          - {labels: '{alertname="SandsweepUnmountStuck", node="a", pod="db-0"}', value: 1}
      - eval_time: 45m
        expr: count by (alertname, node, pod) (ALERTS{severity="critical"})
        exp_samples:
          - {labels: '{alertname="SandsweepFleetOutage"}', value: 1}
          - {labels: '{alertname="SandsweepDataLossNear", node="b", pod="files"}', value: 1}
      - eval_time: 64m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
      - eval_time: 65m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepUnmountStuck", node="f", pod="db-f"}', value: 1}

  - name: five nodes of eleven are no outage
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", node="a"}', values: 0x10}
      - {series: 'up{job="sandsweep", node="b"}', values: 0x10}
      - {series: 'up{job="sandsweep", node="c"}', values: 0x10}
      - {series: 'up{job="sandsweep", node="d"}', values: 0x10}
      - {series: 'up{job="sandsweep", node="e"}', values: 0x10}
      - {series: 'up{job="sandsweep", node="f"}', values: 1x10}
      - {series: 'up{job="sandsweep", node="g"}', values: 1x10}
      - {series: 'up{job="sandsweep", node="h"}', values: 1x10}
      - {series: 'up{job="sandsweep", node="i"}', values: 1x10}
      - {series: 'up{job="sandsweep", node="j"}', values: 1x10}
      - {series: 'up{job="sandsweep", node="k"}', values: 1x10}
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepLoopNotRunning", node="a"}', value: 1}
          - {labels: '{alertname="SandsweepLoopNotRunning", node="b"}', value: 1}
          - {labels: '{alertname="SandsweepLoopNotRunning", node="c"}', value: 1}
          - {labels: '{alertname="SandsweepLoopNotRunning", node="d"}', value: 1}
          - {labels: '{alertname="SandsweepLoopNotRunning", node="e"}', value: 1}

  - name: two clusters with the same names stay apart
    interval: 1m
    input_series:
      - {series: 'up{job="sandsweep", cluster="east", node="a"}', values: 0x40}
      - {series: 'up{job="sandsweep", cluster="east", node="b"}', values: 0x40}
      - {series: 'up{job="sandsweep", cluster="east", node="c"}', values: 0x40}
      - {series: 'up{job="sandsweep", cluster="east", node="d"}', values: 0x40}
      - {series: 'up{job="sandsweep", cluster="east", node="e"}', values: 0x40}
      - {series: 'up{job="sandsweep", cluster="west", node="a"}', values: 1x40}
      - {series: 'up{job="sandsweep", cluster="west", node="b"}', values: 1x40}
      - {series: 'up{job="sandsweep", cluster="west", node="c"}', values: 1x40}
      - {series: 'up{job="sandsweep", cluster="west", node="d"}', values: 1x40}
      - {series: 'up{job="sandsweep", cluster="west", node="e"}', values: 1x40}
      - {series: 'up{job="sandsweep", cluster="west", node="f"}', values: 1x40}
      - {series: 'sandsweep_desired_state_known_seconds{cluster="west", node="a"}', values: 3600x40}
      - {series: 'sandsweep_open_findings{cluster="east", node="a", pod_namespace="shop", pod_name="db-0", reason="PodOverdue", cause="DriverDown", stuck="true"}', values: 1x40}
      - {series: 'sandsweep_open_findings{cluster="west", node="a", pod_namespace="shop", pod_name="db-0", reason="UnmountStuck", cause="HeldMount", stuck="true"}', values: _x10 1x30}
      - {series: 'up{job="sandsweep", cluster="north", node="a"}', values: 1x19 stale}
    promql_expr_test:
      - eval_time: 24m
        expr: count by (alertname, cluster, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepFleetOutage", cluster="east"}', value: 1}
      - eval_time: 30m
        expr: count by (alertname, cluster, node, pod) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SandsweepFleetOutage", cluster="east"}', value: 1}
          - {labels: '{alertname="SandsweepUnmountStuck", cluster="west", node="a", pod="db-0"}', value: 1}
          - {labels: '{alertname="SandsweepLoopNotRunning", cluster="north"}', value: 1}
    alert_rule_test:
      - eval_time: 25m
        alertname: SandsweepUnmountStuck
        exp_alerts:
          - exp_labels: {severity: warning, cluster: west, node: a, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Pod shop/db-0 on a has ended, and one of its volumes was not unmounted.
              description: 'Cause: HeldMount (UnmountStuck). Run: kubectl sandsweep why -n shop db-0'
