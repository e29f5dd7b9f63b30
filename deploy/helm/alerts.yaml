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
loopNotRunning:
  nodes: >-
    max by (node) (time() - sandsweep_last_pass_timestamp_seconds > STALE_SECONDS
    or up{job="sandsweep"} == 0
    or label_replace(absent(up{job="sandsweep"}), "node", "(no target is scraped)", "", ""))
  summary: sandsweep is not finishing its passes, or cannot be scraped.
  description: >-
    The other alerts cannot be trusted for these nodes, and perhaps more: NODES.
