#!/bin/sh
# Starts PostgreSQL as CloudNativePG's instance manager would. The arguments are those of initdb.
set -eu
config=/etc/dekube/config private=/etc/dekube/private
umask 077

# PostgreSQL refuses a key that others can read.
cat "$private/tls.key" >/tmp/server.key

# prepare FOLDER starts a server that only this script can reach.
prepare() {
  pg_ctl start --silent --wait --timeout=3600 --pgdata="$1" \
    --options="--config-file=$config/postgresql.conf --data-directory=$1 --listen-addresses="
}

# sql DATABASE FILE keeps the statements, which may hold passwords, out of the log.
sql() {
  PGDATABASE=$1 PGUSER=postgres PGOPTIONS='-c log_statement=none -c log_min_error_statement=panic -c log_min_duration_statement=-1' \
    psql --quiet --no-psqlrc --set=ON_ERROR_STOP=1 --set=VERBOSITY=terse --output=/dev/null --file="$private/$2"
}

# The data gets its name last, so a first start that fails or is cut short begins again.
if [ ! -e "$PGDATA" ]; then
  rm -rf "$PGDATA.new"
  initdb --pgdata="$PGDATA.new" --username=postgres --auth=reject "$@" >/dev/null
  prepare "$PGDATA.new"
  sql postgres init-postgres.sql
  sql template1 init-template.sql
  sql "$(cat "$config/database")" init-application.sql
  pg_ctl stop --silent --wait --timeout=3600 --pgdata="$PGDATA.new"
  mv "$PGDATA.new" "$PGDATA"
fi

chmod 700 "$PGDATA"
# After a crash, these may name a process number that this container has given out again.
rm -f "$PGDATA/postmaster.pid" /tmp/.s.PGSQL.*.lock
prepare "$PGDATA"
sql postgres roles.sql
pg_ctl stop --silent --wait --timeout=3600

exec postgres --config-file="$config/postgresql.conf" --data-directory="$PGDATA"
