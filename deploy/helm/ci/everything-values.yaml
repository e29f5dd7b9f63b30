# Every feature on, and every option away from its default. The two monitors exclude each other,
# so the tests render the ServiceMonitor separately.
mode: clean
grace: 5m
retention: 2h
stuckAfter: 90s
resync: 10m
startJitter: 1m
diskPressure: 85
allow: [lazy, force, kill]
escalateAfter: 30m
keepLogs: 24h
keepLogsSize: 2Gi
deleteThreads: 4
hideOtherNamespaces: true
nodeCondition: true
kubeletRoot: /var/lib/k0s/kubelet
podLogsDir: /var/log/pods
cgroupRoot: /sys/fs/cgroup/unified
stateDir: /var/lib/sweep
hostNamespace: /proc/1/ns/mnt
listen: ":9900"
logFormat: json
extraArgs: [--grace=4m]
extraEnv: [{name: SANDSWEEP_JAVA_OPTS, value: -Xmx192m}]
image:
  registry: registry.example.com/platform
  tag: canary
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
imagePullSecrets: [{name: pull}]
commonLabels: {team: storage}
podLabels: {tier: node}
podAnnotations: {example.com/owner: storage}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: type, operator: NotIn, values: [virtual-kubelet]}]
maxUnavailable: 3
updateStrategy: {rollingUpdate: {maxUnavailable: 5}}
extraVolumes: [{name: logback, configMap: {name: logback}}]
extraVolumeMounts: [{name: logback, mountPath: /etc/logback, readOnly: true}]
rbac:
  reader:
    subjects: [{kind: Group, name: support}]
clusterLabel: k8s_cluster
serviceAccount:
  name: sweeper
  annotations: {example.com/owner: storage}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
service:
  enabled: true
  annotations: {example.com/owner: storage}
podMonitor:
  enabled: true
  additionalLabels: {release: prometheus}
  relabelings: [{targetLabel: cluster, replacement: prod}]
  metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: sandsweep_stuck_sandbox_info}]
serviceMonitor:
  relabelings: [{targetLabel: cluster, replacement: prod}]
  metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: sandsweep_stuck_sandbox_info}]
dashboard:
  enabled: true
  namespace: monitoring
  annotations: {grafana_folder: Nodes}
prometheusRule:
  enabled: true
  additionalLabels: {release: prometheus}
  alertLabels: {team: storage}
  runbookUrl: https://docs.example.com/sandsweep/runbook
  fleetOutage: {percent: 30, minNodes: 10}
  alerts:
    unmountStuck: {for: 5m, severity: critical}
