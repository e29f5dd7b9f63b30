{{- if .Values.prometheusRule.enabled -}}
{{- $settings := .Values.prometheusRule -}}
{{- $rules := .Files.Get "alerts.yaml" | fromYaml -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "sandsweep.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sandsweep.labelsWith" (list . .Values.prometheusRule.additionalLabels) | nindent 4 }}
spec:
  groups:
    # One group, since each rule reads what those before it have just recorded.
    - name: sandsweep
      rules:
        - record: {{ include "sandsweep.fillQuery" (list . "TARGETS") }}
          expr: {{ include "sandsweep.fillQuery" (list . `count by (CLUSTER) (up{job="sandsweep"})`) | quote }}
        - record: {{ include "sandsweep.fillQuery" (list . "FINDINGS") }}
          expr: {{ include "sandsweep.fillQuery" (list . $rules.record) | quote }}
        {{- range $alert := $rules.alerts }}
        {{- /* An upgrade with --reuse-values has no values for a new alert. */}}
        {{- $values := index $settings.alerts $alert.key | default dict }}
        {{- if $values.enabled }}
        {{- $name := printf "Sandsweep%s" (title $alert.key) }}
        - alert: {{ $name }}
          expr: {{ include "sandsweep.alertExpr" (list $ $alert) | quote }}
          for: {{ $values.for }}
          labels:
            {{- merge (dict "severity" $values.severity) $settings.alertLabels | toYaml | nindent 12 }}
          annotations:
            summary: {{ include "sandsweep.alertSummary" $alert | quote }}
            description: {{ $alert.description | default (include "sandsweep.alertDescription" (list $ $alert)) | quote }}
            {{- with $settings.runbookUrl }}
            runbook_url: {{ printf "%s#%s" . (lower $name) | quote }}
            {{- end }}
        {{- end }}
        {{- end }}
{{- end }}
