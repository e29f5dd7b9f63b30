{{- if or .Values.service.enabled .Values.serviceMonitor.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "sandsweep.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sandsweep.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  clusterIP: None
  # A pod that cannot reach the API is not ready, and its metrics say so.
  publishNotReadyAddresses: true
  selector:
    {{- include "sandsweep.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ include "sandsweep.port" . }}
      targetPort: metrics
{{- end }}
