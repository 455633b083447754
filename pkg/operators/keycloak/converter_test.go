package keycloak_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "dekube/internal/converttest"
	"dekube/pkg/report"
)

func resource(kind, name, spec string) string {
	return Object("k8s.keycloak.org/v2alpha1", kind, name, "spec: {"+spec+"}")
}

var credentials = Object("v1", "Secret", "db", "stringData: {user: sso-user, password: database-password, tls.crt: a, tls.key: b}")

func TestServer(t *testing.T) {
	input := []string{credentials,
		resource("Keycloak", "sso", `instances: 2, http: {httpEnabled: true}, hostname: {hostname: "http://sso.localhost", strict: false}, proxy: {headers: xforwarded},
			db: {vendor: postgres, host: db-rw, port: 5432, usernameSecret: {name: db, key: user}, passwordSecret: {name: db, key: password}},
			features: {enabled: [docker, scripts]}, additionalOptions: [{name: spi-theme.default, value: shop}, {name: db, value: loses}], tracing: {enabled: true}`),
		resource("KeycloakRealmImport", "shop", `keycloakCRName: sso, placeholders: {CLIENT: {secret: {name: db, key: password}}},
			realm: {realm: shop, enabled: false, notBefore: 1700000000123, users: [{credentials: [{value: users-password}]}]}`),
	}
	f, project := Convert(t, "", input...)
	server := project.Services["sso"]
	env := Environment(server)
	admin := env["KC_BOOTSTRAP_ADMIN_PASSWORD"]
	Equal(t, "environment", env, map[string]string{
		"KC_DB": "postgres", "KC_DB_URL_HOST": "db-rw", "KC_DB_URL_PORT": "5432", "KC_DB_USERNAME": "sso-user", "KC_DB_PASSWORD": "database-password",
		"KC_HTTP_ENABLED": "true", "KC_HOSTNAME": "http://sso.localhost", "KC_HOSTNAME_STRICT": "false", "KC_PROXY_HEADERS": "xforwarded",
		"KC_FEATURES": "docker,scripts", "KC_SPI_THEME_DEFAULT": "shop", "KC_HEALTH_ENABLED": "true", "CLIENT": "database-password",
		"KCKEY_SPI_THEME_DEFAULT": "spi-theme.default", "KCKEY_DB": "db",
		"KC_BOOTSTRAP_ADMIN_USERNAME": "temp-admin", "KC_BOOTSTRAP_ADMIN_PASSWORD": admin,
	})
	Equal(t, "command", []string(server.Command), []string{"start", "--import-realm"})
	Equal(t, "the realm", strings.Join(strings.Fields(f.Mounted(server, "/opt/keycloak/data/import/shop-realm.json")), ""),
		`{"enabled":false,"notBefore":1700000000123,"realm":"shop","users":[{"credentials":[{"value":"users-password"}]}]}`)
	Equal(t, "the Service", Answering(project, "sso-service.demo.svc"), []string{"sso"})
	Equal(t, "routes", f.Summary.Routes, []report.Route{{Host: "sso.localhost", Path: "/", Upstream: "sso-service.demo.svc.cluster.local:8080"}})
	f.WantHidden(admin, "database-password", "users-password")
	f.WantReported("resource-field-dropped", "spec.tracing")
	Equal(t, "the second run's password", Environment(f.Convert(input...).Services["sso"])["KC_BOOTSTRAP_ADMIN_PASSWORD"], admin)
}

func TestTLSAndOwnImage(t *testing.T) {
	f, project := Convert(t, "", credentials, resource("Keycloak", "sso", `image: own, http: {tlsSecret: db}, hostname: {hostname: sso.localhost},
		unsupported: {podTemplate: {spec: {containers: [{env: [{name: KC_HOSTNAME, value: wins}]}]}}}`))
	server := project.Services["sso"]
	Equal(t, "command", []string(server.Command), []string{"start", "--optimized"})
	Equal(t, "the template's variable", Environment(server)["KC_HOSTNAME"], "wins")
	Equal(t, "the key", f.Mounted(server, Environment(server)["KC_HTTPS_CERTIFICATE_KEY_FILE"]), "b")
	if text := f.Read("Caddyfile"); !strings.Contains(text, "https://sso-service.demo.svc.cluster.local:8443") {
		t.Errorf("Caddyfile:\n%s", text)
	}
}

func TestRealmWithoutServer(t *testing.T) {
	f, _ := Convert(t, "", Deployment("web", "", ""), resource("KeycloakRealmImport", "shop", "keycloakCRName: sso, realm: {realm: shop}"))
	f.WantReported("realm-without-server", `it names "sso"`)
}

func TestOwnDatabaseIsInAClaim(t *testing.T) {
	for spec, want := range map[string]string{"": "./data/sso-data", "db: {vendor: dev-file}": "./data/sso-data", "db: {vendor: postgres}": ""} {
		_, project := Convert(t, "", resource("Keycloak", "sso", spec))
		Equal(t, spec, Mounts(project.Services["sso"])["/opt/keycloak/data/h2"], want)
	}
}

func TestMemoryLimitAndProbe(t *testing.T) {
	for spec, want := range map[string][]string{
		"":                                   {"mem_limit: 2g", "9000", "/health/ready"},
		"resources: {limits: {cpu: 1}}":      {"mem_limit: 2g"},
		"resources: {limits: {memory: 1Gi}}": {"mem_limit: 1g"},
		`additionalOptions: [{name: http-management-health-enabled, value: "false"}, {name: http-relative-path, value: /auth}]`: {"8080", "/auth/health/ready"},
	} {
		f, project := Convert(t, "", resource("Keycloak", "sso", spec))
		got := fmt.Sprint(regexp.MustCompile(`mem_limit: \S+`).FindString(f.Read("compose.yml")), project.Services["sso"].HealthCheck.Test)
		for _, text := range want {
			Equal(t, text+" in "+got, strings.Contains(got, text), true)
		}
	}
}
