{{- if .Values.rbac.create -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "sandsweep.fullname" . }}
  labels:
    {{- include "sandsweep.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "sandsweep.fullname" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "sandsweep.serviceAccountName" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
