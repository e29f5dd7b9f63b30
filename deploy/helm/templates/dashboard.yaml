{{- if .Values.dashboard.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sandsweep.fullname" . }}-dashboard
  namespace: {{ default .Release.Namespace .Values.dashboard.namespace | quote }}
  labels:
    {{- include "sandsweep.labelsWith" (list . .Values.dashboard.labels) | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  sandsweep.json: |
    {{- $stale := printf `"query": "%s"` (include "sandsweep.staleSeconds" .) }}
    {{- $cluster := printf `"query": "%s"` (include "sandsweep.clusterLabel" .) }}
    {{- .Files.Get "dashboards/sandsweep.json" | replace `"query": "300"` $stale | replace `"query": "cluster"` $cluster | trim | nindent 4 }}
{{- end }}
