//go:build e2e

package boot

import (
	"encoding/json"
	"fmt"
	"time"
)

var (
	annotated = []string{"--manifest", "testdata/annotated.yaml"}

	// ours has the charts in testdata. Redis Cluster is in test/pods.
	ours = map[string]recipe{
		"postgresql": {write: postgresql("app", "/secret/password")},
		"etcd":       {write: etcd},
		"prometheus": {annotated, prometheus("app")},
	}

	// public goes by a chart's home and name.
	public = map[string]recipe{
		"https://bitnami.com postgresql":    {write: postgresql("app-postgresql", "$POSTGRES_PASSWORD_FILE")},
		"https://bitnami.com redis":         {write: redis},
		"https://prometheus.io/ prometheus": {annotated, prometheus("app-prometheus-server")},
		"https://www.vaultproject.io vault": {[]string{"--set", "server.ha.enabled=true,server.ha.raft.enabled=true"}, vault},
	}
)

// postgresql connects through the Service, with the password that the pod has at that time.
func postgresql(service, passwordFile string) func(running) func() {
	return func(r running) func() {
		query := func(sql, want string) {
			r.await(service, want, "sh", "-c", `PGPASSWORD=$(cat `+passwordFile+`) psql -h "$0" -U postgres -Atc "$1"`, service, sql)
		}
		query("create table kept as select 'teapot' as word", "SELECT 1")
		return func() { query("select word from kept", "teapot") }
	}
}

func etcd(r running) func() {
	r.await("app", "OK", "etcdctl", "put", "word", "teapot")
	return func() {
		for _, member := range []string{"app-0", "app-1", "app-2"} {
			r.await("app", "teapot", "etcdctl", "--endpoints", member+".members:2379", "get", "word")
		}
	}
}

func redis(r running) func() {
	const client = `REDISCLI_AUTH=$(cat "$REDIS_PASSWORD_FILE") redis-cli `
	r.await("app-redis-master", "OK", "sh", "-c", client+"set word teapot")
	return func() { r.await("app-redis-replicas-2", "teapot", "sh", "-c", client+"get word") }
}

// prometheus must find the annotated pod, and later have the sample from before the restart.
func prometheus(service string) func(running) func() {
	return func(r running) func() {
		const query = "http://127.0.0.1:9090/api/v1/query?query=teapots"
		r.await(service, `"418"`, "wget", "-qO-", query)
		then := time.Now().UnixMilli()
		return func() {
			r.await(service, `"418"`, "wget", "-qO-", fmt.Sprintf("%s&time=%.3f", query, float64(then)/1000))
		}
	}
}

func vault(r running) func() {
	members := []string{"app-vault", "app-vault-1", "app-vault-2"}
	var keys struct {
		Unseal []string `json:"unseal_keys_b64"`
		Root   string   `json:"root_token"`
	}
	if err := json.Unmarshal([]byte(r.await(members[0], "root_token", "vault", "operator", "init", "-key-shares=1", "-key-threshold=1", "-format=json")), &keys); err != nil {
		r.Fatal(err)
	}
	unseal := func(member string) { r.await(member, "Sealed", "vault", "operator", "unseal", keys.Unseal[0]) }
	asRoot := func(member, want, script string) {
		r.await(member, want, "env", "VAULT_TOKEN="+keys.Root, "sh", "-c", script)
	}
	unseal(members[0])
	for _, member := range members[1:] {
		r.await(member, "true", "vault", "operator", "raft", "join", "http://app-vault-0.app-vault-internal:8200")
		unseal(member)
	}
	asRoot(members[0], "3", "vault operator raft list-peers | grep -c true")
	asRoot(members[0], "Success", "vault secrets enable kv >&2; vault kv put kv/kept word=teapot")
	return func() {
		for _, member := range members {
			unseal(member)
		}
		asRoot(members[2], "teapot", "vault kv get -field=word kv/kept")
	}
}
