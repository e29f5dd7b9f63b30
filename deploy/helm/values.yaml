# docs/reference/values.md is generated from the "# --" comments here: run `make manifests` after a change.

## The controller

# -- `observe` reports and says what it would do; `clean` does it. The Node label `sandsweep/mode` overrides it.
mode: observe
# -- How long the kubelet has to finish a teardown before sandsweep starts on it.
grace: 3m
# -- How long the directory of a pod that is gone is kept.
retention: 1h
# -- How long a mount or cgroup may outlive its pod before it is reported as stuck.
stuckAfter: 1m
# -- The period of the full pass over the node.
resync: 1m
# -- A new pod waits up to this long before its first request, so that [a mass restart](performance.md#a-cluster-of-5000-nodes) is spread out.
startJitter: 30s
# -- Disk use, in percent, above which the oldest directories go before their retention ends. Off when null.
diskPressure: null
# -- Steps that can hurt: any of `lazy`, `force`, `kill` and `unpublish`. Read [what each costs](escalation.md) first.
allow: []
# -- How long a pod is over before an allowed step is taken.
escalateAfter: 10m
# -- How long a container's logs outlive their deletion, such as `24h`. Needs `mode: clean`. Off when null.
keepLogs: null
# -- The most that those deleted logs may take on a node. `1Gi` when null.
keepLogsSize: null
# -- Threads that delete directories.
deleteThreads: 2
# -- Keep the names of other namespaces' pods out of a pod's events.
hideOtherNamespaces: false
# -- Keep the Node condition `SandboxTeardownStuck`. Adds `patch` on `nodes/status` and the admission policy.
nodeCondition: false
# -- The kubelet's root on the host. When empty, it is found among the distributions' usual places.
kubeletRoot: ""
# -- The pods' log directory on the host, where a gone pod's name is looked up. `/var/log/pods` when empty.
podLogsDir: ""
# -- The cgroup tree on the host.
cgroupRoot: /sys/fs/cgroup
# -- Where the journal and the state are kept on the host.
stateDir: /var/lib/sandsweep
# -- The host's mount namespace: `auto`, or a namespace file such as `/proc/1/ns/mnt`.
hostNamespace: auto
# -- The address of `/metrics` and the probes. The container's port follows it.
listen: ":9847"
# -- `text` or `json`.
logFormat: text
# -- More arguments for `sandsweep run`. Commands run through `kubectl exec` do not see them.
extraArgs: []
# -- More environment variables, such as `SANDSWEEP_JAVA_OPTS`.
extraEnv: []

## The image

global:
  # -- Replaces `image.registry`, as a parent chart sets it for all of its images.
  imageRegistry: ""
image:
  # -- Where `make image` pushed to. No image is published, so the default is a name that never resolves.
  registry: registry.invalid
  # -- The image's name in that registry.
  repository: sandsweep
  # -- The chart's `appVersion` when empty.
  tag: ""
  # -- `sha256:...`, to pin the image.
  digest: ""
  # -- `Always`, `IfNotPresent` or `Never`.
  pullPolicy: IfNotPresent
# -- Secrets for a private registry, as `[{name: ...}]`.
imagePullSecrets: []

## The pods

# -- Replaces `sandsweep` in the objects' names. The label `app.kubernetes.io/name` stays, since the plugin and the alerts go by it.
nameOverride: ""
# -- Replaces the whole name of every object.
fullnameOverride: ""
# -- Labels for every object.
commonLabels: {}
# -- Labels for the pods.
podLabels: {}
# -- Annotations for the pods.
podAnnotations: {}
# -- Based on [measured use](install.md#resources). No CPU limit: it would slow a teardown, and could make a marker late.
resources:
  requests:
    cpu: 100m
    memory: 192Mi
  limits:
    memory: 768Mi
# -- See [privileges](install.md#privileges).
securityContext:
  privileged: true
  runAsUser: 0
  readOnlyRootFilesystem: true
# -- A node under pressure is where sandsweep is needed, so it should be evicted last.
priorityClassName: system-node-critical
# -- Every taint, so that cordoned and failing nodes are covered.
tolerations:
  - operator: Exists
# -- The nodes to run on.
nodeSelector:
  kubernetes.io/os: linux
# -- The pods' affinity.
affinity: {}
# -- How many pods an upgrade replaces at a time: a number or a percentage.
maxUnavailable: 10%
# -- The DaemonSet's. Its `rollingUpdate.maxUnavailable` wins over the value above. `maxSurge` must be 0: only one agent can run on a node.
updateStrategy:
  type: RollingUpdate
# -- More volumes for the pods. A `hostPath` that contains the kubelet's root [keeps other pods' volumes busy](install.md#on-the-node).
extraVolumes: []
# -- Where the container mounts them.
extraVolumeMounts: []

## Access

rbac:
  # -- Create the agents' ClusterRole and its binding.
  create: true
  reader:
    # -- With `rbac.create`, also create [a ClusterRole for first-line staff](install.md#a-role-for-first-line-staff).
    create: true
    # -- Who gets that role, such as `[{kind: Group, name: support}]`. Nobody when empty.
    subjects: []
serviceAccount:
  # -- Create the ServiceAccount.
  create: true
  # -- The objects' common name when empty. Required when `create` is false.
  name: ""
  # -- Annotations for the ServiceAccount.
  annotations: {}
admissionPolicy:
  # -- With `nodeCondition`, limit each pod to its own Node's status, and keep it off the other conditions. Needs Kubernetes 1.30.
  enabled: true
networkPolicy:
  # -- Admit only scrapes, and let out only requests to the API server's ports.
  enabled: false
  # -- Who may scrape, as NetworkPolicy peers. Anyone when empty.
  from: []
  # -- The API server's ports, before and after the `kubernetes` Service translates them.
  apiServerPorts: [443, 6443, 8443, 16443]

## Monitoring

# -- The label that tells clusters apart, where [several share the rules and the dashboard](monitoring.md#several-clusters). One cluster needs no such label.
clusterLabel: cluster
service:
  # -- Create a headless Service for the metrics. `serviceMonitor.enabled` implies it.
  enabled: false
  # -- Annotations for the Service.
  annotations: {}
podMonitor:
  # -- Create a Prometheus Operator PodMonitor. Use this or the ServiceMonitor: both would count everything twice.
  enabled: false
  # -- The labels that your Prometheus selects monitors by.
  additionalLabels: {}
  # -- The scrape interval.
  interval: 30s
  # -- Relabelings of the targets, after the one that sets `node`. The alerts need `node` and `job`.
  relabelings: []
  # -- Relabelings of the samples. Most alerts need `sandsweep_open_findings`, with all its labels.
  metricRelabelings: []
serviceMonitor:
  # -- Create a Prometheus Operator ServiceMonitor.
  enabled: false
  # -- The labels that your Prometheus selects monitors by.
  additionalLabels: {}
  # -- The scrape interval.
  interval: 30s
  # -- Relabelings of the targets, after the one that sets `node`. The alerts need `node` and `job`.
  relabelings: []
  # -- Relabelings of the samples. Most alerts need `sandsweep_open_findings`, with all its labels.
  metricRelabelings: []
dashboard:
  # -- Create a ConfigMap with the Grafana dashboard.
  enabled: false
  # -- The namespace that Grafana's sidecar watches. The release's when empty.
  namespace: ""
  # -- The labels that the sidecar selects by.
  labels:
    grafana_dashboard: "1"
  # -- Annotations for the ConfigMap, such as the sidecar's folder.
  annotations: {}
prometheusRule:
  # -- Create a PrometheusRule with the [alerts](runbook.md).
  enabled: false
  # -- The labels that your Prometheus selects rules by.
  additionalLabels: {}
  # -- Labels for every alert, for routing.
  alertLabels: {}
  # -- Where your copy of `docs/runbook.md` is served. Each alert links to its section.
  runbookUrl: ""
  fleetOutage:
    # -- The share of a cluster's nodes, in percent, that must be in trouble for `SandsweepFleetOutage`.
    percent: 50
    # -- The fewest nodes that count as an outage.
    minNodes: 5
  alerts:
    # -- `SandsweepFleetOutage`. Its `for` should be no longer than those of [the alerts that it stands for](runbook.md#sandsweepfleetoutage).
    fleetOutage: {enabled: true, for: 5m, severity: critical}
    # -- `SandsweepUnmountStuck`.
    unmountStuck: {enabled: true, for: 15m, severity: warning}
    # -- `SandsweepCgroupStuck`.
    cgroupStuck: {enabled: true, for: 15m, severity: warning}
    # -- `SandsweepPodOverdue`.
    podOverdue: {enabled: true, for: 15m, severity: warning}
    # -- `SandsweepDirectoryStuck`.
    directoryStuck: {enabled: true, for: 1h, severity: warning}
    # -- `SandsweepCannotKnow`.
    cannotKnow: {enabled: true, for: 15m, severity: warning}
    # -- `SandsweepDataAtRisk`.
    dataAtRisk: {enabled: true, for: 0m, severity: warning}
    # -- `SandsweepDataLossNear`.
    dataLossNear: {enabled: true, for: 0m, severity: critical}
    # -- `SandsweepDataLost`.
    dataLost: {enabled: true, for: 0m, severity: critical}
    # -- `SandsweepDataQuarantined`.
    dataQuarantined: {enabled: true, for: 1m, severity: warning}
    # -- `SandsweepBrokenMount`.
    brokenMount: {enabled: true, for: 5m, severity: warning}
    # -- `SandsweepMountFailing`.
    mountFailing: {enabled: true, for: 15m, severity: warning}
    # -- `SandsweepVolumeReadOnly`.
    volumeReadOnly: {enabled: true, for: 5m, severity: warning}
    # -- `SandsweepVolumeNotStaged`.
    volumeNotStaged: {enabled: true, for: 1m, severity: critical}
    # -- `SandsweepVolumesShareDevice`.
    volumesShareDevice: {enabled: true, for: 1m, severity: critical}
    # -- `SandsweepVolumeNotReleased`.
    volumeNotReleased: {enabled: true, for: 30m, severity: warning}
    # -- `SandsweepVolumeLeftBehind`. Only for Mesos.
    volumeLeftBehind: {enabled: true, for: 25m, severity: warning}
    # -- `SandsweepMountsPilingUp`.
    mountsPilingUp: {enabled: true, for: 15m, severity: warning}
    # -- `SandsweepDyingCgroups`.
    dyingCgroups: {enabled: true, for: 1h, severity: warning}
    # -- `SandsweepLogsNotKept`.
    logsNotKept: {enabled: true, for: 15m, severity: warning}
    # -- `SandsweepLoopNotRunning`.
    loopNotRunning: {enabled: true, for: 10m, severity: warning}
