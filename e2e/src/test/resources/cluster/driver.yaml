# The tests' CSI driver on k3s. K3sNode adds the command.
apiVersion: v1
kind: Pod
metadata: {namespace: kube-system, name: csi-driver}
spec:
  containers:
    - name: driver
      image: registry.invalid/csi-driver:test
      securityContext: {privileged: true}
      volumeMounts:
        - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - {name: disks, mountPath: /srv/disks}
  volumes:
    - {name: kubelet, hostPath: {path: /var/lib/kubelet}}
    - {name: disks, hostPath: {path: /srv/disks, type: DirectoryOrCreate}}
