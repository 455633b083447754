# Two servers, a and b, that describe each request in their answer. Port 8443 has TLS, and the test
# adds the Secrets.
apiVersion: v1
kind: ConfigMap
metadata: {name: echo}
data:
  Caddyfile: |
    {
    	auto_https off
    	servers {
    		protocols h1 h2 h2c
    	}
    }
    (echo) {
    	header X-Backend own
    	header X-Hidden yes
    	respond `from={$NAME} uri={uri} host={hostport} proto={http.request.proto} sni={http.request.tls.server_name} test={header.X-Test} other={header.X-Other} auth={header.Authorization} client={header.X-Real-IP} port={header.X-Forwarded-Port} scheme={header.X-Scheme} proxy={header.Proxy} id={header.X-Request-ID} body={http.request.body} .`
    }
    :8080 {
    	import echo
    }
    :8443 {
    	tls /keys/tls.crt /keys/tls.key
    	import echo
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: a}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: echo
          image: caddy:2-alpine
          command: [caddy, run, --config, /conf/Caddyfile]
          env: [{name: NAME, value: a}]
          volumeMounts: [{name: conf, mountPath: /conf}, {name: keys, mountPath: /keys}]
      volumes:
        - {name: conf, configMap: {name: echo}}
        - {name: keys, secret: {secretName: backend}}
---
apiVersion: v1
kind: Service
metadata: {name: a}
spec:
  selector: {app: a}
  ports: [{name: web, port: 8080}, {name: https, port: 8443}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: b}
spec:
  selector: {matchLabels: {app: b}}
  template:
    metadata: {labels: {app: b}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: echo
          image: caddy:2-alpine
          command: [caddy, run, --config, /conf/Caddyfile]
          env: [{name: NAME, value: b}]
          volumeMounts: [{name: conf, mountPath: /conf}, {name: keys, mountPath: /keys}]
      volumes:
        - {name: conf, configMap: {name: echo}}
        - {name: keys, secret: {secretName: backend}}
---
apiVersion: v1
kind: Service
metadata: {name: b}
spec:
  selector: {app: b}
  ports: [{name: web, port: 8080}, {name: https, port: 8443}]
