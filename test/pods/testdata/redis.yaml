# Redis Cluster keeps its members' addresses with its data.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: redis, namespace: demo}
spec:
  replicas: 3
  serviceName: redis
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: redis}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]
  template:
    metadata: {labels: {app: redis}}
    spec:
      containers:
      - name: redis
        image: redis:test
        command: [redis-server, --cluster-enabled, "yes", --appendonly, "yes", --appendfsync, always, --protected-mode, "no", --dir, /data]
        volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: v1
kind: Service
metadata: {name: redis, namespace: demo}
spec: {clusterIP: None, selector: {app: redis}, ports: [{name: redis, port: 6379}]}
# More
