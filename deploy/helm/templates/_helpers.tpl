{{- define "sandsweep.fullname" -}}
{{- $chart := default "sandsweep" .Values.nameOverride -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name) -}}
{{- default $name .Values.fullnameOverride | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* nameOverride leaves the name label alone: `sandsweep status` finds the pods by it, and it is the scrape's job. */}}
{{- define "sandsweep.selectorLabels" -}}
app.kubernetes.io/name: sandsweep
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root context and more labels. The chart's own win, and no key is repeated. */}}
{{- define "sandsweep.labelsWith" -}}
{{- $root := first . -}}
{{- $own := include "sandsweep.selectorLabels" $root | fromYaml -}}
{{- $_ := set $own "app.kubernetes.io/version" $root.Chart.AppVersion -}}
{{- $_ = set $own "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- $_ = set $own "helm.sh/chart" (printf "sandsweep-%s" $root.Chart.Version | replace "+" "_") -}}
{{- merge $own (last .) $root.Values.commonLabels | toYaml -}}
{{- end -}}

{{- define "sandsweep.labels" -}}
{{- include "sandsweep.labelsWith" (list . dict) -}}
{{- end -}}

{{- define "sandsweep.serviceAccountName" -}}
{{- if .Values.serviceAccount.create -}}
{{- default (include "sandsweep.fullname" .) .Values.serviceAccount.name -}}
{{- else -}}
{{- required "serviceAccount.name is required when serviceAccount.create is false" .Values.serviceAccount.name -}}
{{- end -}}
{{- end -}}

{{- define "sandsweep.registry" -}}
{{- (.Values.global).imageRegistry | default .Values.image.registry -}}
{{- end -}}

{{- define "sandsweep.image" -}}
{{- with .Values.image -}}
{{- list (include "sandsweep.registry" $) .repository | compact | join "/" }}:{{ default $.Chart.AppVersion .tag }}{{ with .digest }}@{{ . }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "sandsweep.port" -}}
{{- splitList ":" .Values.listen | last -}}
{{- end -}}

{{/* The controller's options go in a file, not in arguments, so that `kubectl exec` commands share them. */}}
{{- define "sandsweep.config" -}}
{{- $config := dict -}}
{{- range list
      "mode" "grace" "retention" "stuckAfter" "resync" "startJitter" "diskPressure" "deleteThreads"
      "hideOtherNamespaces" "nodeCondition" "kubeletRoot" "podLogsDir" "cgroupRoot" "stateDir"
      "hostNamespace" "listen" "logFormat" "allow" "escalateAfter" "keepLogs" "keepLogsSize" -}}
{{- $value := index $.Values . -}}
{{- if or $value (kindIs "bool" $value) -}}
{{- $_ := set $config (kebabcase .) $value -}}
{{- end -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{/* What the agents and the pod of `helm test` share, so that the test checks what the agents get. */}}
{{- define "sandsweep.podSettings" -}}
serviceAccountName: {{ include "sandsweep.serviceAccountName" . }}
automountServiceAccountToken: true
enableServiceLinks: false
# The way into the host's mount namespace. A hostPath volume would copy the pods' mounts, and pin them.
hostPID: true
{{- range $key := list "imagePullSecrets" "nodeSelector" "affinity" }}
{{- with index $.Values $key }}
{{ $key }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
volumes:
  - name: config
    configMap:
      name: {{ include "sandsweep.fullname" . }}
  {{- with .Values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{- define "sandsweep.containerSettings" -}}
image: {{ include "sandsweep.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
command: [sandsweep]
env:
  - name: NODE_NAME
    valueFrom:
      fieldRef:
        fieldPath: spec.nodeName
  - name: SANDSWEEP_CONFIG
    value: /etc/sandsweep/config.yaml
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
terminationMessagePolicy: FallbackToLogsOnError
{{- range $key := list "resources" "securityContext" }}
{{- with index $.Values $key }}
{{ $key }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
volumeMounts:
  - name: config
    mountPath: /etc/sandsweep
    readOnly: true
  {{- with .Values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{/* What both monitors scrape. The alerts and the dashboard rely on the `node` label. */}}
{{- define "sandsweep.endpoint" -}}
- port: metrics
  path: /metrics
  interval: {{ .interval }}
  {{- /* Or the agent's own namespace would replace that of a holder in sandsweep_holders. */}}
  honorLabels: true
  relabelings:
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_node_name]
      targetLabel: node
    {{- with .relabelings }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .metricRelabelings }}
  metricRelabelings:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* An upgrade with --reuse-values has no value for a new key. */}}
{{- define "sandsweep.clusterLabel" -}}
{{- .Values.clusterLabel | default "cluster" -}}
{{- end -}}

{{/* How long without a full pass means that the loop is not running. */}}
{{- define "sandsweep.staleSeconds" -}}
{{- include "sandsweep.seconds" .Values.resync | mul 3 | max 300 -}}
{{- end -}}

{{/* The whole seconds in a duration such as 1h30m. */}}
{{- define "sandsweep.seconds" -}}
{{- $units := dict "ms" 0 "s" 1 "m" 60 "h" 3600 "d" 86400 -}}
{{- $seconds := 0 -}}
{{- range regexFindAll "[0-9]+[a-z]+" . -1 -}}
{{- $seconds = add $seconds (mul (regexFind "[0-9]+" . | atoi) (get $units (regexFind "[a-z]+" .))) -}}
{{- end -}}
{{- $seconds -}}
{{- end -}}
