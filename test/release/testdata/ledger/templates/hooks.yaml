apiVersion: batch/v1
kind: Job
metadata:
  name: schema
  annotations: {helm.sh/hook: post-install}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: seed
          {{- include "client" . | nindent 10 }}
          command:
            - sh
            - -ec
            - |
              until psql -c 'select 1'; do sleep 0.2; done
              psql -c 'create table if not exists entries (amount int); create table if not exists events (id serial, event text)'
              psql -c "insert into entries values (1); insert into events (event) values ('seeded for {{ .Values.greeting }}')"
{{- if .Release.IsUpgrade }}
{{- range list "pre" "post" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: schema
  annotations: {helm.sh/hook: {{ . }}-upgrade}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: page, configMap: {name: page}}]
      containers:
        - name: migrate
          {{- include "client" $ | nindent 10 }}
          volumeMounts: [{name: page, mountPath: /new}]
          command:
            - sh
            - -ec
            - |
              echo "connecting with $PGPASSWORD"
              psql -c '{{ $.Values.migration }}'
              psql -c "insert into events (event) values ('{{ . }} $$(cat /new/index.html) while web says $$(wget -qO- web:8080)')"
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: rows
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  containers:
    - name: count
      {{- include "client" . | nindent 6 }}
      command: [sh, -ec, 'rows=$(psql -Atc "select count(*) from entries"); echo "found $rows rows"; [ $rows = {{ .Values.rows }} ]']
