{{/* Takes the root context and an entry of alerts.yaml. Gives its expression. */}}
{{- define "sandsweep.alertExpr" -}}
{{- $root := first . -}}
{{- $alert := last . -}}
{{- $self := printf `ALERTS{alertname="Sandsweep%s"` (title $alert.key) -}}
{{- $expr := $alert.expr -}}
{{- if $alert.findings -}}
  {{- $expr = printf "count by (POD) (FINDINGS{%s})" $alert.findings -}}
{{- else if $alert.stuck -}}
  {{- $names := list -}}
  {{- range ($root.Files.Get "alerts.yaml" | fromYaml).alerts -}}
    {{- if .stuck }}{{ $names = append $names (title .key) }}{{ end -}}
  {{- end -}}
  {{- $isNew := printf `FINDINGS{stuck="true", %s} unless on (POD) ALERTS{alertname=~"Sandsweep(%s)"}` $alert.stuck (join "|" $names) -}}
  {{- $isOpen := printf `FINDINGS{stuck="true"} and on (POD) %s}` $self -}}
  {{- $expr = printf "count by (POD) ((%s) or (%s))" $isNew $isOpen -}}
{{- end -}}
{{- if $alert.heldBack -}}
  {{- $outage := `ALERTS{alertname="SandsweepFleetOutage", alertstate="firing"}` -}}
  {{- $expr = printf `(%s) unless on (POD) ((%s) and on (CLUSTER) %s unless on (POD) %s, alertstate="firing"})` $expr $expr $outage $self -}}
{{- end -}}
{{- include "sandsweep.fillQuery" (list $root $expr) -}}
{{- end -}}

{{/* Takes the root context and a query of alerts.yaml. Fills in its words in capitals. */}}
{{- define "sandsweep.fillQuery" -}}
{{- $root := first . -}}
{{- $values := $root.Values -}}
{{- $fleet := $values.prometheusRule.fleetOutage | default dict -}}
{{- /* A finding must last stuckAfter, is seen at the next pass, and waits up to a minute for evidence. */ -}}
{{- $settle := add (include "sandsweep.seconds" $values.stuckAfter) (include "sandsweep.seconds" $values.resync) 60 -}}
{{- regexReplaceAll `\s+` (last .) " "
  | replace "NOT_RUNNING" `time() - max by (NODE) (sandsweep_last_pass_timestamp_seconds) > STALE_SECONDS or max by (NODE) (up{job="sandsweep"}) == 0`
  | replace "STALE_SECONDS" (include "sandsweep.staleSeconds" $root)
  | replace "SETTLE_SECONDS" (toString $settle)
  | replace "FLEET_MIN_NODES" (toString ($fleet.minNodes | default 5))
  | replace "FLEET_PERCENT" (toString ($fleet.percent | default 50))
  | replace "FINDINGS" "sandsweep:finding:last_seen_seconds"
  | replace "TARGETS" "sandsweep:targets:count"
  | replace "POD" "NODE, namespace, pod"
  | replace "NODE" "CLUSTER, node"
  | replace "CLUSTER" (include "sandsweep.clusterLabel" $root) -}}
{{- end -}}

{{/* Takes an entry of alerts.yaml, and gives Prometheus' template for its summary. */}}
{{- define "sandsweep.alertSummary" -}}
{{- .summary
  | replace "SUBJECT" `{{ if $labels.pod }}Pod {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }}{{ else }}A pod{{ end }} on WHERE`
  | replace "WHERE" `{{ $labels.node }}` -}}
{{- end -}}

{{/*
Takes the root context and an entry of alerts.yaml. Gives Prometheus' template for the present
cause, and the next command. A name goes into the command only if a shell takes it as one word.
*/}}
{{- define "sandsweep.alertDescription" -}}
{{- $root := first . -}}
{{- $alert := last . -}}
{{- $cluster := include "sandsweep.clusterLabel" $root -}}
{{- $query := printf "count by (reason, cause) (FINDINGS{CLUSTER=%%q, node=%%q, namespace=%%q, pod=%%q, %s})" ($alert.findings | default `stuck="true"`) -}}
{{- printf `{{ range query (printf %q $labels.%s $labels.node $labels.namespace $labels.pod) | sortByLabel "cause" }}` (include "sandsweep.fillQuery" (list $root $query)) $cluster -}}
{{- `Cause: {{ .Labels.cause }} ({{ .Labels.reason }}). {{ end }}` -}}
{{- `Run: kubectl sandsweep why {{ if match "^[a-z0-9][a-z0-9-]*/[a-z0-9][a-z0-9.-]*$" (printf "%s/%s" $labels.namespace $labels.pod) }}` -}}
{{- `-n {{ $labels.namespace }} {{ $labels.pod }}{{ else }}node/{{ $labels.node }}{{ end }}` -}}
{{- end -}}
