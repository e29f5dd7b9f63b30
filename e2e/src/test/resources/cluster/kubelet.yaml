# Nothing here changes how or when the kubelet tears a pod down.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: /opt/static-pods
volumePluginDir: /opt/flex-volumes

# It has a user namespace, and a cgroup with no controllers.
featureGates: {KubeletInUserNamespace: true}
enforceNodeAllocatable: []

# Only the cluster can reach its port. There is no DNS, and no iptables.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [10.96.0.10]
resolvConf: ""
makeIPTablesUtilChains: false

# The machine's swap, memory and disk must not cost a pod or an image.
failSwapOn: false
evictionHard: {memory.available: 0%}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false

# A volume is mounted and detached only after a report of volumesInUse. The default is 10s.
nodeStatusUpdateFrequency: 2s
