# A pod for Prometheus to find.
apiVersion: v1
kind: Pod
metadata:
  name: annotated
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080", prometheus.io/path: /metrics.txt}
spec:
  terminationGracePeriodSeconds: 0
  containers:
  - name: main
    image: busybox:stable
    command: [sh, -c, "echo teapots 418 >/tmp/metrics.txt && exec httpd -f -p 8080 -h /tmp"]
    ports: [{containerPort: 8080}]
