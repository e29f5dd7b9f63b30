apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "sandsweep.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sandsweep.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "sandsweep.selectorLabels" . | nindent 6 }}
  minReadySeconds: 10
  updateStrategy:
    {{- $strategy := .Values.updateStrategy | default dict }}
    {{- if eq (get $strategy "type") "OnDelete" }}
    type: OnDelete
    {{- else }}
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: {{ ($strategy.rollingUpdate).maxUnavailable | default .Values.maxUnavailable }}
    {{- end }}
  template:
    metadata:
      {{- /* No version here: a new chart alone must restart no pod. */}}
      labels:
        {{- merge (include "sandsweep.selectorLabels" . | fromYaml) .Values.podLabels .Values.commonLabels | toYaml | nindent 8 }}
      annotations:
        {{- $own := dict "checksum/config" (include "sandsweep.config" . | sha256sum) }}
        {{- /* Tells `sandsweep status` how long a new pod's silence means nothing. */}}
        {{- $_ := set $own "sandsweep.io/stuck-after" .Values.stuckAfter }}
        {{- /* And its mode, for a user who may not ask the pod. */}}
        {{- $_ = set $own "sandsweep.io/mode" .Values.mode }}
        {{- merge $own .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "sandsweep.podSettings" . | nindent 6 }}
      terminationGracePeriodSeconds: 15
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: sandsweep
          args:
            {{- prepend .Values.extraArgs "run" | toYaml | nindent 12 }}
          {{- include "sandsweep.containerSettings" . | nindent 10 }}
          ports:
            - name: metrics
              containerPort: {{ include "sandsweep.port" . }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          # /healthz ignores outages of the API and of storage, which a restart would not cure.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
