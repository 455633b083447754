package cnpg

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"
)

const poolerRole = "cnpg_pooler_pgbouncer"

// script is a file for psql. Each statement is in a literal, where psql sees none of its own syntax.
type script struct{ strings.Builder }

func (s *script) run(statement string) { s.runIf("true", statement) }

func (s *script) runIf(condition, statement string) {
	fmt.Fprintf(s, "SELECT %s WHERE %s \\gexec\n", literal(statement), condition)
}

func (s *script) ensureRole(name string) {
	s.runIf("NOT EXISTS (SELECT FROM pg_roles WHERE rolname = "+literal(name)+")", "CREATE ROLE "+identifier(name)+" LOGIN")
}

func (s *script) setPassword(name, password string) {
	s.run("ALTER ROLE " + identifier(name) + " PASSWORD " + literal(password))
}

var inLiteral = strings.NewReplacer(`\`, `\\`, `'`, `''`)

func literal(text string) string { return "E'" + inLiteral.Replace(text) + "'" }

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// writeBootstrap writes what runs once, in the operator's order.
func (c *cluster) writeBootstrap() error {
	var postgres, template, application script
	postgres.ensureRole(c.init.Owner)
	for _, extension := range []string{"pg_stat_statements", "pgaudit"} {
		if c.uses(extension) {
			postgres.run("CREATE EXTENSION IF NOT EXISTS " + extension)
			template.run("CREATE EXTENSION IF NOT EXISTS " + extension)
		}
	}
	err := cmp.Or(
		c.addSQL(&postgres, "postInitSQLRefs", c.init.SQL, c.init.SQLRefs),
		c.addSQL(&template, "postInitTemplateSQLRefs", c.init.TemplateSQL, c.init.TemplateSQLRefs),
		c.addSQL(&application, "postInitApplicationSQLRefs", c.init.ApplicationSQL, c.init.ApplicationSQLRefs),
	)
	template.runIf("NOT EXISTS (SELECT FROM pg_database WHERE datname = "+literal(c.init.Database)+")",
		"CREATE DATABASE "+identifier(c.init.Database)+" OWNER "+identifier(c.init.Owner))
	c.private["init-postgres.sql"], c.private["init-template.sql"] = []byte(postgres.String()), []byte(template.String())
	c.private["init-application.sql"] = []byte(application.String())
	return err
}

func (c *cluster) addSQL(s *script, field string, statements []string, refs sqlRefs) (fault error) {
	for _, statement := range statements {
		s.run(statement)
	}
	add := func(kind, name, key string) {
		text, err := c.Key("spec.bootstrap.initdb."+field, kind, name, key)
		fault = cmp.Or(fault, err)
		s.run(string(text))
	}
	for _, ref := range refs.SecretRefs {
		add("Secret", ref.Name, ref.Key)
	}
	for _, ref := range refs.ConfigMapRefs {
		add("ConfigMap", ref.Name, ref.Key)
	}
	return fault
}

// writeRoles writes what runs on every start, so that roles and passwords follow the input.
func (c *cluster) writeRoles() error {
	var s script
	password, err := c.credentials("spec.bootstrap.initdb.secret", c.init.Secret.Name, "app", c.init.Owner, c.init.Database)
	if err != nil {
		return err
	}
	s.run("ALTER ROLE postgres PASSWORD NULL")
	s.ensureRole(c.init.Owner)
	s.setPassword(c.init.Owner, password)
	if c.spec.EnableSuperuserAccess {
		if password, err = c.credentials("spec.superuserSecret", c.spec.SuperuserSecret.Name, "superuser", "postgres", "*"); err != nil {
			return err
		}
		s.setPassword("postgres", password)
	}
	if c.pooled {
		if c.poolerPassword, err = c.Password("pooler"); err != nil {
			return err
		}
		s.ensureRole(poolerRole)
		s.setPassword(poolerRole, c.poolerPassword)
		s.run(userSearch)
	}
	err = c.writeManagedRoles(&s)
	c.private["roles.sql"] = []byte(s.String())
	return err
}

// userSearch lets PgBouncer, and nobody else, look up a password's hash.
const userSearch = `CREATE OR REPLACE FUNCTION public.user_search(uname text) RETURNS TABLE (usename name, passwd text)
  LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
  AS $$SELECT usename, passwd FROM pg_shadow WHERE usename = uname$$;
REVOKE ALL ON FUNCTION public.user_search FROM PUBLIC;
GRANT EXECUTE ON FUNCTION public.user_search TO ` + poolerRole

func (c *cluster) writeManagedRoles(s *script) error {
	// As with the operator, a role that cannot be had does not keep the database from starting.
	s.WriteString("\\set ON_ERROR_STOP off\n")
	var grants []string
	for _, r := range c.spec.Managed.Roles {
		name := identifier(r.Name)
		if r.Ensure == "absent" {
			s.run("DROP ROLE IF EXISTS " + name)
			continue
		}
		s.ensureRole(r.Name)
		s.run("ALTER ROLE " + name + r.attributes())
		s.run("COMMENT ON ROLE " + name + " IS " + literal(r.Comment))
		if r.PasswordSecret.Name != "" {
			password, err := c.Key("spec.managed.roles.passwordSecret", "Secret", r.PasswordSecret.Name, "password")
			if err != nil {
				return err
			}
			s.setPassword(r.Name, string(password))
		}
		for _, parent := range r.InRoles {
			grants = append(grants, "GRANT "+identifier(parent)+" TO "+name)
		}
	}
	for _, grant := range grants {
		s.run(grant)
	}
	return nil
}

func (r *role) attributes() string {
	var text strings.Builder
	flag := func(word string, on bool) {
		text.WriteString(map[bool]string{true: " ", false: " NO"}[on] + word)
	}
	flag("SUPERUSER", r.Superuser)
	flag("CREATEDB", r.CreateDB)
	flag("CREATEROLE", r.CreateRole)
	flag("INHERIT", ptr.Deref(r.Inherit, true))
	flag("LOGIN", r.Login)
	flag("REPLICATION", r.Replication)
	flag("BYPASSRLS", r.BypassRLS)
	fmt.Fprintf(&text, " CONNECTION LIMIT %d VALID UNTIL %s", ptr.Deref(r.ConnectionLimit, -1), literal(cmp.Or(r.ValidUntil, "infinity")))
	if r.DisablePassword {
		text.WriteString(" PASSWORD NULL")
	}
	return text.String()
}
