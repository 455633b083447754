{{- $last := lookup "v1" "ConfigMap" .Release.Namespace "page" }}
apiVersion: v1
kind: ConfigMap
metadata: {name: page}
data:
  index.html: {{ .Values.greeting }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{port: 8080, targetPort: 8000}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: page, configMap: {name: page}}]
      containers:
        - name: web
          {{- include "client" . | nindent 10 }}
            - {name: FORMERLY, value: {{ if .Release.IsUpgrade }}{{ index $last.data "index.html" }}{{ else }}nothing{{ end }}}
          # It crashes until the database is up.
          command: [sh, -ec, 'psql -c "select 1"; exec httpd -f -p 8000 -h /www']
          readinessProbe: {httpGet: {path: /, port: 8000}}
          volumeMounts: [{name: page, mountPath: /www}]
{{- if .Values.worker }}
---
apiVersion: v1
kind: Pod
metadata: {name: worker}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: worker, image: "postgresql:test", command: [sleep, "9999"]}]
{{- end }}
