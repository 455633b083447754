{{- $name := .Release.Name }}
{{- $token := .Values.token | default (randAlphaNum 12) }}
{{- if .Values.copyFrom }}
{{- $token = (lookup "v1" "Secret" .Release.Namespace .Values.copyFrom).data.password | b64dec }}
{{- end }}
{{- $password := randAlphaNum 16 }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}-login}
data: {password: {{ b64enc $password }}, token: {{ b64enc $token }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}-settings}
data: {greeting: {{ quote .Values.greeting }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }}-db}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: {{ $name }}}}
  volumeClaimTemplates: [{metadata: {name: data}}]
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations: {checksum/secret: {{ sha256sum $password }}, rollme: {{ randAlphaNum 5 | quote }}}
    spec:
      volumes:
        - {name: login, secret: {secretName: {{ $name }}-login}}
        - {name: settings, configMap: {name: {{ $name }}-settings}}
        - {name: scratch, emptyDir: {}}
      containers:
        - name: db
          image: busybox
          command: [sleep, "999"]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: login, mountPath: /login}
            - {name: settings, mountPath: /settings}
            - {name: scratch, mountPath: /tmp}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}-db}
spec: {selector: {app: {{ $name }}}, ports: [{port: 80}]}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-migrate
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: busybox, command: [env], envFrom: [{secretRef: {name: {{ $name }}-login}}]}]
{{- with .Values.host }}
{{- $certificate := genSelfSignedCert . nil (list .) 365 }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}-tls}
data: {tls.crt: {{ b64enc $certificate.Cert }}, tls.key: {{ b64enc $certificate.Key }}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: {{ $name }}}
spec:
  tls: [{hosts: [{{ . }}], secretName: {{ $name }}-tls}]
  rules: [{host: {{ . }}, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: {{ $name }}-db, port: {number: 80}}}}]}}]
{{- end }}
