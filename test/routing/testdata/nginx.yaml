apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-root
  annotations:
    nginx.ingress.kubernetes.io/app-root: '/start'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-rewrite
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: '/$2'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/strip(/|$)(.*)', pathType: ImplementationSpecific, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-query
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: '/show?id=$1'
spec:
  ingressClassName: public
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/item/(\d{1,3})$', pathType: ImplementationSpecific, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-verified
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: 'HTTPS'
    nginx.ingress.kubernetes.io/proxy-ssl-secret: 'default/backend'
    nginx.ingress.kubernetes.io/proxy-ssl-verify: 'on'
    nginx.ingress.kubernetes.io/proxy-ssl-name: 'backend.internal'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/verified', pathType: Prefix, backend: {service: {name: a, port: {name: https}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-wrong-ca
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: 'HTTPS'
    nginx.ingress.kubernetes.io/proxy-ssl-secret: 'default/front'
    nginx.ingress.kubernetes.io/proxy-ssl-verify: 'on'
    nginx.ingress.kubernetes.io/proxy-ssl-name: 'backend.internal'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/wrong-ca', pathType: Prefix, backend: {service: {name: a, port: {name: https}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-unverified
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: 'HTTPS'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/unverified', pathType: Prefix, backend: {service: {name: a, port: {name: https}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-grpc
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: 'GRPC'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/grpc', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-moved
  annotations:
    nginx.ingress.kubernetes.io/permanent-redirect: 'https://new.example/x?y=1'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/moved', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-moved-path
  annotations:
    nginx.ingress.kubernetes.io/temporal-redirect: 'https://new.example$request_uri'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/away', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-cors
  annotations:
    nginx.ingress.kubernetes.io/enable-cors: 'true'
    nginx.ingress.kubernetes.io/cors-allow-origin: 'https://app.example, https://*.apps.example'
    nginx.ingress.kubernetes.io/cors-allow-methods: 'GET, PUT'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/cors', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-headers
  annotations:
    nginx.ingress.kubernetes.io/upstream-vhost: 'inner.example'
    nginx.ingress.kubernetes.io/configuration-snippet: |
      more_set_headers "X-Backend: a; b";
      proxy_set_header X-Test "{host} {x";
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/headers', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-size
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: '1k'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/size', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-auth
  annotations:
    nginx.ingress.kubernetes.io/auth-type: 'basic'
    nginx.ingress.kubernetes.io/auth-secret: 'users'
    nginx.ingress.kubernetes.io/auth-realm: 'Staff only'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/auth', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-auth-md5
  annotations:
    nginx.ingress.kubernetes.io/auth-type: 'basic'
    nginx.ingress.kubernetes.io/auth-secret: 'md5-users'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/md5', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-allowed
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: '172.16.0.0/12, 10.0.0.0/8, 127.0.0.1'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/allowed', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-not-allowed
  annotations:
    nginx.ingress.kubernetes.io/allowlist-source-range: '192.0.2.0/24'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/not-allowed', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-denied
  annotations:
    nginx.ingress.kubernetes.io/denylist-source-range: '0.0.0.0/0'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/denied', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-external-auth
  annotations:
    nginx.ingress.kubernetes.io/auth-url: 'https://sso.example/check'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/sso', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-snippet
  annotations:
    nginx.ingress.kubernetes.io/configuration-snippet: 'deny all;'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/snippet', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-excused
  annotations:
    nginx.ingress.kubernetes.io/auth-url: 'https://sso.example/check'
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/excused', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-tls
  annotations:
    nginx.ingress.kubernetes.io/server-alias: 'alias.example'
spec:
  ingressClassName: nginx
  tls: [{hosts: ["tls.nginx.example"]}]
  rules:
    - host: "tls.nginx.example"
      http:
        paths:
          - {path: '/', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx-unannotated
spec:
  ingressClassName: nginx
  rules:
    - host: "nginx.example"
      http:
        paths:
          - {path: '/docs/v[0-9]', pathType: ImplementationSpecific, backend: {service: {name: b, port: {number: 8080}}}}
          - {path: '/exact', pathType: Exact, backend: {service: {name: b, port: {number: 8080}}}}
    - host: "plain.nginx.example"
      http:
        paths:
          - {path: '/ui/', pathType: ImplementationSpecific, backend: {service: {name: a, port: {number: 8080}}}}
          - {path: '/both/', pathType: Prefix, backend: {service: {name: a, port: {number: 8080}}}}
          - {path: '/both', pathType: Exact, backend: {service: {name: b, port: {number: 8080}}}}
