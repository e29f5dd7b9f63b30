apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: db}
spec:
  serviceAccountName: shop
  terminationGracePeriodSeconds: 1
  containers:
    - name: db
      image: registry.invalid/busybox:test
      command: [sh, -c, 'echo "order 1: two teapots" >/data/orders.log; trap : TERM; sleep 86400 & wait']
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: orders}}]
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: web}
spec:
  serviceAccountName: shop
  terminationGracePeriodSeconds: 1
  containers:
    - name: web
      image: registry.invalid/busybox:test
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]
