# Rendered from deploy/helm by 'make manifests'. Change the chart, or patch this with kustomize.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sandsweep
  namespace: "sandsweep"
  labels:
    app.kubernetes.io/instance: sandsweep
    app.kubernetes.io/name: sandsweep
    app.kubernetes.io/version: 0.2.0
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sandsweep
  namespace: "sandsweep"
  labels:
    app.kubernetes.io/instance: sandsweep
    app.kubernetes.io/name: sandsweep
    app.kubernetes.io/version: 0.2.0
data:
  config.yaml: |
    cgroup-root: /sys/fs/cgroup
    delete-threads: 2
    escalate-after: 10m
    grace: 3m
    hide-other-namespaces: false
    host-namespace: auto
    listen: :9847
    log-format: text
    mode: observe
    node-condition: false
    resync: 1m
    retention: 1h
    start-jitter: 30s
    state-dir: /var/lib/sandsweep
    stuck-after: 1m
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sandsweep
  labels:
    app.kubernetes.io/instance: sandsweep
    app.kubernetes.io/name: sandsweep
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch, list]
---
# For `kubectl sandsweep status` and `why`. It has no pods/exec, which would be root on every node.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sandsweep-reader
  labels:
    app.kubernetes.io/instance: sandsweep
    app.kubernetes.io/name: sandsweep
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, persistentvolumeclaims, persistentvolumes]
    verbs: [get, list]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sandsweep
  labels:
    app.kubernetes.io/instance: sandsweep
    app.kubernetes.io/name: sandsweep
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sandsweep
subjects:
  - kind: ServiceAccount
    name: sandsweep
    namespace: "sandsweep"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sandsweep
  namespace: "sandsweep"
  labels:
    app.kubernetes.io/instance: sandsweep
    app.kubernetes.io/name: sandsweep
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: sandsweep
      app.kubernetes.io/instance: "sandsweep"
  minReadySeconds: 10
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: sandsweep
        app.kubernetes.io/name: sandsweep
      annotations:
        checksum/config: ada3087d5c4bc770e7369b6932433ecf8d17dc7a8fd9444662c5af3ac6b21d35
        sandsweep.io/mode: observe
        sandsweep.io/stuck-after: 1m
    spec:
      serviceAccountName: sandsweep
      automountServiceAccountToken: true
      enableServiceLinks: false
      # The way into the host's mount namespace. A hostPath volume would copy the pods' mounts, and pin them.
      hostPID: true
      nodeSelector:
        kubernetes.io/os: linux
      volumes:
        - name: config
          configMap:
            name: sandsweep
      terminationGracePeriodSeconds: 15
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      containers:
        - name: sandsweep
          args:
            - run
          image: "registry.invalid/sandsweep:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [sandsweep]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: SANDSWEEP_CONFIG
              value: /etc/sandsweep/config.yaml
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 768Mi
            requests:
              cpu: 100m
              memory: 192Mi
          securityContext:
            privileged: true
            readOnlyRootFilesystem: true
            runAsUser: 0
          volumeMounts:
            - name: config
              mountPath: /etc/sandsweep
              readOnly: true
          ports:
            - name: metrics
              containerPort: 9847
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
