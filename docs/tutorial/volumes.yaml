# Two volumes of the test cluster's CSI driver. Each is the directory /srv/disks/HANDLE on the node.
# A handle that ends in -rmdir makes the driver remove only an empty mount point, as most drivers do.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
# A new namespace gets its default account only after a moment, so the pods use this one.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: shop, name: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: orders}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  claimRef: {namespace: shop, name: orders}
  csi: {driver: disk.csi.example.com, volumeHandle: orders-rmdir}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: shop, name: orders}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  storageClassName: ""
  volumeName: orders
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: uploads}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  claimRef: {namespace: shop, name: uploads}
  csi: {driver: disk.csi.example.com, volumeHandle: uploads-rmdir}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: shop, name: uploads}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  storageClassName: ""
  volumeName: uploads
