package cnpg

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"dekube/pkg/operators/operator"
)

// defaults are those of the operator's that a client can tell from PostgreSQL's own.
var defaults = map[string]string{
	"wal_level": "logical", "max_replication_slots": "32", "max_worker_processes": "32", "max_parallel_workers": "32",
	"ssl_min_protocol_version": "TLSv1.3", "timezone": "Etc/UTC", "log_timezone": "Etc/UTC",
	"default_text_search_config": "pg_catalog.english",
}

// fixed are what the container needs. The log goes to standard error, and nothing archives the WAL.
var fixed = map[string]string{
	"listen_addresses": "*", "port": "5432", "unix_socket_directories": "/tmp",
	"hba_file": configFolder + "/pg_hba.conf", "ident_file": configFolder + "/pg_ident.conf",
	"ssl": "on", "ssl_cert_file": privateFolder + "/tls.crt", "ssl_key_file": "/tmp/server.key", "ssl_ca_file": privateFolder + "/client-ca.crt",
	"logging_collector": "off", "log_destination": "stderr", "archive_mode": "off",
	// Docker's /dev/shm is too small for parallel queries.
	"dynamic_shared_memory_type": "sysv",
}

var parameterName = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)

// managedLibraries are loaded as soon as one of their parameters is set.
var managedLibraries = []string{"auto_explain", "pg_stat_statements", "pgaudit"}

func (c *cluster) uses(library string) bool {
	for name := range c.spec.PostgreSQL.Parameters {
		if strings.HasPrefix(name, library+".") {
			return true
		}
	}
	return false
}

// settings gives the files of the instance that are not secret.
func (c *cluster) settings() (map[string]string, error) {
	pg := c.spec.PostgreSQL
	libraries := slices.DeleteFunc(slices.Clone(managedLibraries), func(l string) bool { return !c.uses(l) })
	parameters := operator.Merged(defaults)
	for name, value := range pg.Parameters {
		parameters[strings.ToLower(name)] = value
	}
	maps.Copy(parameters, fixed)
	parameters["shared_preload_libraries"] = strings.Join(append(libraries, pg.SharedPreloadLibraries...), ",")
	quote := strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`, "\r", `\r`)
	conf, err := assignments(c.Resource, "spec.postgresql.parameters", parameters, func(v string) string { return "'" + quote.Replace(v) + "'" })
	// With md5, a role whose password is stored for SCRAM uses SCRAM.
	hba := slices.Concat([]string{"local all postgres trust", "hostssl all " + poolerRole + " all md5"}, pg.HBA, []string{"host all all all md5"})
	return map[string]string{
		"postgresql.conf": conf, "pg_hba.conf": lines(hba), "pg_ident.conf": lines(pg.Ident), "database": c.init.Database,
	}, err
}

// assignments writes one line for each parameter.
func assignments(r *operator.Resource, field string, parameters map[string]string, quote func(string) string) (string, error) {
	var text []string
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if !parameterName.MatchString(name) {
			return "", r.Fault(field, "%q is not the name of a parameter", name)
		}
		text = append(text, name+" = "+quote(parameters[name]))
	}
	return lines(text), nil
}

func lines(text []string) string { return strings.Join(text, "\n") + "\n" }
