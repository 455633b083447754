{{- define "client" -}}
image: postgresql:test
env:
  - {name: PGHOST, value: db}
  - {name: PGUSER, value: postgres}
  - {name: PGCONNECT_TIMEOUT, value: "2"}
  - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
{{- end }}
