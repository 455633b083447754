apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  PASSWORD: {{ randAlphaNum 20 | quote }}
  LICENCE: {{ required "set licence" .Values.licence | quote }}
---
# Like a database, it takes its password on its first start, and writes its rows out when it is stopped.
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      securityContext: {runAsUser: 1234, fsGroup: 4321}
      volumes:
      - {name: rows, persistentVolumeClaim: {claimName: rows}}
      - {name: cache, persistentVolumeClaim: {claimName: cache}}
      containers:
      - name: main
        image: busybox:stable
        envFrom: [{secretRef: {name: db}}]
        volumeMounts: [{name: rows, mountPath: /rows}, {name: cache, mountPath: /cache}]
        readinessProbe: {exec: {command: [sh, -c, 'test "$(cat /rows/db/password)" = "$PASSWORD"']}}
        command:
        - sh
        - -c
        - |
          [ -d /rows/db ] || { mkdir -m 700 /rows/db; echo "$PASSWORD" >/rows/db/password; }
          trap 'echo flushed >>/rows/db/log; exit' TERM
          sleep 999 & wait
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  annotations: {helm.sh/hook: post-install}
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: cache, persistentVolumeClaim: {claimName: cache}}]
      containers:
      - {name: main, image: "busybox:stable", command: [sh, -c, echo seeded >>/cache/seeds], volumeMounts: [{name: cache, mountPath: /cache}]}
