package container_test

import (
	"fmt"
	"testing"

	ct "dekube/internal/converttest"
)

func TestProbes(t *testing.T) {
	for _, c := range []struct{ name, container, want, reported string }{
		{
			"readiness wins, and startup is its grace",
			`readinessProbe: {httpGet: {path: "ready?a b", port: http}, periodSeconds: 3, timeoutSeconds: 2, failureThreshold: 4},
			 livenessProbe: {tcpSocket: {port: 1}}, startupProbe: {tcpSocket: {port: 1}, initialDelaySeconds: 5, periodSeconds: 10, failureThreshold: 30}`,
			"[CMD /.dekube/probe http :8080 /ready?a%20b] 3s 2s 4 5m5s", "",
		},
		{
			"exec expands literal variables",
			`env: [{name: A, value: x}], livenessProbe: {exec: {command: [check, $(A), $B]}, initialDelaySeconds: 100}`,
			"[CMD check x $B] 10s 1s 3 2m10s", "",
		},
		{"gRPC", `readinessProbe: {grpc: {port: 9000}}`, "[CMD /.dekube/probe tcp :9000] 10s 1s 3 1m0s", "probe-tcp-only"},
		{"HTTPS", `readinessProbe: {httpGet: {scheme: HTTPS, port: "8443"}}`, "[CMD /.dekube/probe tcp :8443] 10s 1s 3 1m0s", "probe-tcp-only"},
		{"an unknown port", `readinessProbe: {tcpSocket: {port: admin}}`, "", "probe-port-unknown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, p := ct.Convert(t, "", ct.Deployment("web", "", "ports: [{name: http, containerPort: 8080}], "+c.container))
			got := ""
			if h := p.Services["web"].HealthCheck; h != nil {
				got = fmt.Sprint(h.Test, h.Interval, h.Timeout, *h.Retries, h.StartPeriod)
			}
			ct.Equal(t, "healthcheck", got, c.want)
			if c.reported != "" {
				f.WantReported(c.reported)
			}
		})
	}
}
