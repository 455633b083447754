apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {password: {{ randAlphaNum 20 | quote }}}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}}
spec:
  serviceName: {{ .Release.Name }}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      securityContext: {runAsUser: 26, fsGroup: 26}
      containers:
      - name: postgres
        image: postgresql:test
        command:
        - sh
        - -ec
        - |
          [ -s "$PGDATA/PG_VERSION" ] || {
            initdb --no-sync --auth scram-sha-256 --pwfile /secret/password
            echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
          }
          chmod 700 "$PGDATA"
          exec postgres -h '*' -k /tmp
        env: [{name: PGDATA, value: /data/pg}]
        readinessProbe: {exec: {command: [pg_isready, -h, 127.0.0.1]}, periodSeconds: 1}
        volumeMounts: [{name: data, mountPath: /data}, {name: secret, mountPath: /secret}]
      volumes: [{name: secret, secret: {secretName: {{ .Release.Name }}}}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
