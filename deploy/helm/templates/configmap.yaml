apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sandsweep.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sandsweep.labels" . | nindent 4 }}
data:
  config.yaml: |
    {{- include "sandsweep.config" . | nindent 4 }}
