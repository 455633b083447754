{{- $last := lookup "v1" "Secret" .Release.Namespace "db" }}
{{- if and .Release.IsUpgrade (not $last) }}{{ fail "an upgrade needs the current password" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ if $last }}{{ $last.data.password }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  selector: {app: db}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      securityContext: {runAsUser: 26, fsGroup: 26}
      containers:
        - name: postgres
          image: postgresql:test
          env:
            - {name: PGDATA, value: /data/pg}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
          command:
            - sh
            - -ec
            - |
              if [ ! -e $PGDATA/PG_VERSION ]; then
                echo "$PASSWORD" >/tmp/password
                initdb --no-sync --username postgres --pwfile /tmp/password --auth scram-sha-256
                echo 'host all all all scram-sha-256' >>$PGDATA/pg_hba.conf
              fi
              exec postgres -c listen_addresses='*' -c unix_socket_directories=/tmp
          readinessProbe:
            exec: {command: [pg_isready, --host, 127.0.0.1]}
            initialDelaySeconds: 600
          lifecycle: {stopSignal: SIGINT}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
