{{- $peers := list }}
{{- range until 3 }}
{{- $peers = append $peers (printf "%s-%d=http://%s-%d.members:2380" $.Release.Name . $.Release.Name .) }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {name: members}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: etcd}, ports: [{name: peer, port: 2380}, {name: client, port: 2379}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: 3
  serviceName: members
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: etcd}}
  template:
    metadata: {labels: {app: etcd}}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
      - name: etcd
        image: etcd:test
        command:
        - etcd
        - --name=$(POD)
        - --data-dir=/data/member
        - --listen-peer-urls=http://0.0.0.0:2380
        - --listen-client-urls=http://0.0.0.0:2379
        - --initial-advertise-peer-urls=http://$(POD).members:2380
        - --advertise-client-urls=http://$(POD).members:2379
        - --initial-cluster={{ join "," $peers }}
        env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        readinessProbe: {httpGet: {path: /health, port: 2379}, periodSeconds: 1}
        volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
