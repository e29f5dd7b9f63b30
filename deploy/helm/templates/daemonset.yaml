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
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      {{- /* No version here: a new chart alone must restart no pod. */}}
      labels:
        {{- merge (include "sandsweep.selectorLabels" . | fromYaml) .Values.podLabels .Values.commonLabels | toYaml | nindent 8 }}
      annotations:
        {{- $own := dict "checksum/config" (include "sandsweep.config" . | sha256sum) }}
        {{- /* Tells `sandsweep status` how long a new pod's silence means nothing. */}}
        {{- $_ := set $own "sandsweep.io/stuck-after" .Values.stuckAfter }}
        {{- merge $own .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "sandsweep.serviceAccountName" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      # The way into the host's mount namespace. A hostPath volume would copy the pods' mounts, and pin them.
      hostPID: true
      terminationGracePeriodSeconds: 15
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
      {{- with index $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: sandsweep
          image: {{ include "sandsweep.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [sandsweep]
          args:
            {{- prepend .Values.extraArgs "run" | toYaml | nindent 12 }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: SANDSWEEP_CONFIG
              value: /etc/sandsweep/config.yaml
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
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
          terminationMessagePolicy: FallbackToLogsOnError
          {{- range $key := list "resources" "securityContext" }}
          {{- with index $.Values $key }}
          {{ $key }}:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- end }}
          volumeMounts:
            - name: config
              mountPath: /etc/sandsweep
              readOnly: true
      volumes:
        - name: config
          configMap:
            name: {{ include "sandsweep.fullname" . }}
