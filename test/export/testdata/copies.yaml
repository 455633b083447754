apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {user: busybox, password: real@password, url: "db://app:only-in-a-url@db"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {app.conf: "db=busybox://app:real%40password@db"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {note: real@password}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: config, configMap: {name: web}}]
      containers:
      - name: main
        image: busybox
        args: [--token=only-in-a-url]
        envFrom: [{secretRef: {name: db}}]
        volumeMounts: [{name: config, mountPath: /config}]
        readinessProbe:
          httpGet: {port: 80, httpHeaders: [{name: Authorization, value: Basic YXBwOnJlYWxAcGFzc3dvcmQ=}]}
