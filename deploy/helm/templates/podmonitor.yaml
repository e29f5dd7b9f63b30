{{- if .Values.podMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "sandsweep.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sandsweep.labelsWith" (list . .Values.podMonitor.additionalLabels) | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "sandsweep.selectorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    {{- include "sandsweep.endpoint" .Values.podMonitor | nindent 4 }}
{{- end }}
