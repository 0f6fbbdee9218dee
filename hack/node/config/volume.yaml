---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: volume-NUMBER
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 100Gi
  local:
    path: /run/node/disk/volumes/NUMBER
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [node]}
