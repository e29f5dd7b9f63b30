{{- if .Values.serviceMonitor.enabled -}}
{{- if .Values.podMonitor.enabled -}}
{{- fail "enable podMonitor or serviceMonitor, not both: every node would be counted twice" -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "sandsweep.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sandsweep.labelsWith" (list . .Values.serviceMonitor.additionalLabels) | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "sandsweep.selectorLabels" . | nindent 6 }}
  endpoints:
    {{- include "sandsweep.endpoint" .Values.serviceMonitor | nindent 4 }}
{{- end }}
