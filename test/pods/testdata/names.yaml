# Members with names of their own, behind a published Service that has their workload's name.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ring, namespace: demo}
spec:
  replicas: 2
  serviceName: peers
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: ring}}
  template:
    metadata: {labels: {app: ring}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: main
        image: busybox:stable
        command: [sh, -c, "mkdir -p /tmp/w && hostname >/tmp/w/index.html && exec httpd -f -p 8080 -h /tmp/w"]
---
apiVersion: v1
kind: Service
metadata: {name: peers, namespace: demo}
spec: {clusterIP: None, selector: {app: ring}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: ring, namespace: demo}
spec: {type: NodePort, selector: {app: ring}, ports: [{port: 80, targetPort: 8080, nodePort: 30181}]}
---
apiVersion: v1
kind: Service
metadata: {name: far, namespace: demo}
spec: {type: ExternalName, externalName: www.example.com}
