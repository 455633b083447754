# The commonest shape, and a Service whose two pods have no fixed address.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: demo}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: pool}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: main
        image: busybox:stable
        command: [sh, -c, "mkdir -p /tmp/w && echo web | tee /tmp/w/ready >/tmp/w/index.html && exec httpd -f -p 8080 -h /tmp/w"]
        readinessProbe: {httpGet: {path: /ready, port: 8080, httpHeaders: [{name: X-Probe, value: "a b $c *"}]}, periodSeconds: 1, failureThreshold: 2}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: demo}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pair, namespace: demo}
spec:
  selector: {matchLabels: {app: pair}}
  template:
    metadata: {labels: {app: pair, tier: pool}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - {name: main, image: "busybox:stable", command: [sleep, "3600"]}
      - name: server
        image: busybox:stable
        command: [sh, -c, "mkdir -p /tmp/w && echo pair >/tmp/w/index.html && httpd -p 8080 -h /tmp/w && exec sleep 3600"]
---
apiVersion: v1
kind: Service
metadata: {name: pool, namespace: demo}
spec: {selector: {tier: pool}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: client, namespace: demo}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: main, image: "busybox:stable", command: [sleep, "3600"]}]
