# Like many log shippers, this one sees every pod's volumes through a hostPath, and keeps a log file open.
apiVersion: v1
kind: Namespace
metadata: {name: logging}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: logging, name: log-shipper}
spec:
  selector: {matchLabels: {app: log-shipper}}
  template:
    metadata: {labels: {app: log-shipper}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: shipper
          image: registry.invalid/busybox:test
          command:
            - sh
            - -c
            - |
              for log in /pods/*/volumes/*csi/*/mount/orders.log; do
                [ -e "$log" ] && exec 3<"$log"
              done
              exec sleep 86400
          volumeMounts: [{name: pods, mountPath: /pods, mountPropagation: HostToContainer}]
      volumes: [{name: pods, hostPath: {path: /var/lib/kubelet/pods}}]
