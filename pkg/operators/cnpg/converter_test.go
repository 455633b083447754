package cnpg_test

import (
	"crypto/x509"
	"fmt"
	"strings"
	"testing"

	. "dekube/internal/converttest"
	"dekube/pkg/pki"
)

func cluster(spec string) string {
	return Object("postgresql.cnpg.io/v1", "Cluster", "db", "spec: {instances: 3, storage: {size: 1Gi}, "+spec+"}")
}

var client = Deployment("web", "", "envFrom: [{secretRef: {name: db-app}}]")

func TestServicesAndSecrets(t *testing.T) {
	f, project := Convert(t, "", cluster("bootstrap: {initdb: {database: shop}}"), client)
	for _, name := range []string{"db-rw", "db-ro.demo", "db-r.demo.svc.cluster.local"} {
		Equal(t, name, Answering(project, name), []string{"db-1"})
	}
	env := Environment(project.Services["web"])
	password := env["password"]
	Equal(t, "the Secret", env, map[string]string{
		"username": "shop", "user": "shop", "password": password, "dbname": "shop", "host": "db-rw", "port": "5432",
		"pgpass":        "db-rw:5432:shop:shop:" + password + "\n",
		"uri":           "postgresql://shop:" + password + "@db-rw.demo:5432/shop",
		"fqdn-uri":      "postgresql://shop:" + password + "@db-rw.demo.svc.cluster.local:5432/shop",
		"jdbc-uri":      "jdbc:postgresql://db-rw.demo:5432/shop?password=" + password + "&user=shop",
		"fqdn-jdbc-uri": "jdbc:postgresql://db-rw.demo.svc.cluster.local:5432/shop?password=" + password + "&user=shop",
	})
	f.WantHidden(password, "PRIVATE KEY")
	f.WantReported("resource-field-skipped", "spec.instances: one instance stands for all 3", "spec.storage")

	file := func(name string) []byte {
		return []byte(f.Mounted(project.Services["db-1"], "/etc/dekube/private/"+name))
	}
	pair, err := pki.ParsePair(file("tls.crt"), file("tls.key"), nil)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(file("server-ca.crt"))
	if _, err := pair.Chain[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: "db-ro.demo.svc"}); err != nil {
		t.Error(err)
	}

	first := f.Read("compose.yml")
	Equal(t, "the second run's password", Environment(f.Convert(cluster("bootstrap: {initdb: {database: shop}}"), client).Services["web"])["password"], password)
	Equal(t, "the second run's project", f.Read("compose.yml"), first)
}

func TestDumpOfACluster(t *testing.T) {
	t.Run("by owner", func(t *testing.T) {
		testDump(t, "ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db, uid: '1', controller: true}]")
	})
	t.Run("by label", func(t *testing.T) { testDump(t, "labels: {cnpg.io/cluster: db, cnpg.io/podRole: instance}") })
}

func testDump(t *testing.T, mark string) {
	owned := "namespace: demo, " + mark
	f, project := Convert(t, "", cluster(""), client,
		Object("v1", "Secret", "db-app", "stringData: {password: from-the-cluster}"),
		"{apiVersion: v1, kind: Pod, metadata: {name: db-2, "+owned+"}, spec: {containers: [{name: postgres, image: old, command: [/controller/manager]}]}}",
		"{apiVersion: v1, kind: Service, metadata: {name: db-ro, "+owned+"}, spec: {selector: {cnpg.io/instanceRole: replica}}}")
	Equal(t, "the password", Environment(project.Services["web"])["password"], "from-the-cluster")
	Equal(t, "the role has it", strings.Contains(f.Mounted(project.Services["db-1"], "/etc/dekube/private/roles.sql"), "from-the-cluster"), true)
	Equal(t, "the operator's pod", project.Services["db-2"].Name, "")
	Equal(t, "db-ro", Answering(project, "db-ro"), []string{"db-1"})
}

func TestImage(t *testing.T) {
	catalog := "{apiVersion: postgresql.cnpg.io/v1, kind: ClusterImageCatalog, metadata: {name: all}, spec: {images: [{major: 16, image: 'pg:16'}, {major: 17, image: 'pg:17'}]}}"
	for spec, want := range map[string]string{
		"imageName: own": "own",
		"imageCatalogRef: {kind: ClusterImageCatalog, name: all, major: 17}": "pg:17",
		"imageCatalogRef: {kind: ImageCatalog, name: absent, major: 15}":     "ghcr.io/cloudnative-pg/postgresql:15",
	} {
		_, project := Convert(t, "", cluster(spec), catalog)
		Equal(t, spec, project.Services["db-1"].Image, want)
	}
}

func TestWhatIsLostIsReported(t *testing.T) {
	f, _ := Convert(t, "extensions: {cnpg: {start_empty: true}}", cluster("backup: {retentionPolicy: 30d}, bootstrap: {recovery: {source: old}}"))
	f.WantReported("resource-field-dropped", "spec.backup", "spec.bootstrap.recovery.source")
}

func TestRestoreDoesNotStartEmpty(t *testing.T) {
	for field, bootstrap := range map[string]string{
		"recovery": "recovery: {source: old}", "pg_basebackup": "pg_basebackup: {source: old}", "initdb.import": "initdb: {import: {type: monolith}}",
	} {
		f, project := Convert(t, "", Deployment("web", "", ""), cluster("bootstrap: {"+bootstrap+"}"))
		f.WantReported("database-not-restored", "spec.bootstrap."+field)
		Equal(t, "services", project.ServiceNames(), []string{"web"})
	}
}

func TestFaults(t *testing.T) {
	for want, input := range map[string]string{
		`spec.bootstrap.initdb.secret: it needs Secret "absent"`: cluster("bootstrap: {initdb: {secret: {name: absent}}}"),
		"is not the name of a parameter":                         cluster(`postgresql: {parameters: {"a = 1\ninclude": x}}`),
		`it needs Cluster "db"`:                                  Object("postgresql.cnpg.io/v1", "Pooler", "pool", "spec: {cluster: {name: db}}"),
	} {
		f, project := Convert(t, "", input, Deployment("other", "", ""))
		f.WantReported("resource-invalid", want)
		Equal(t, "services", project.ServiceNames(), []string{"other"})
	}
}

func TestServiceForReplicas(t *testing.T) {
	f, _ := Convert(t, "", cluster(""))
	f.WantReported("replica-service-writable", "db-ro")

	f, project := Convert(t, "", Object("postgresql.cnpg.io/v1", "Cluster", "db",
		"spec: {instances: 1, managed: {services: {additional: [{selectorType: ro, serviceTemplate: {metadata: {name: reads}}}]}}}"))
	Equal(t, "answering", len(Answering(project, "db-ro"))+len(Answering(project, "reads")), 0)
	Equal(t, "warnings", len(f.Reported("replica-service-writable")), 0)
}

func TestCollationIsCBesideALocale(t *testing.T) {
	_, project := Convert(t, "", cluster("bootstrap: {initdb: {locale: en_US.UTF-8, localeCType: de_DE.UTF-8}}"))
	server := project.Services["db-1"]
	command := fmt.Sprint(server.Entrypoint, server.Command)
	Equal(t, command, strings.Contains(command, "--locale=en_US.UTF-8 --lc-collate=C --lc-ctype=de_DE.UTF-8"), true)
}
