#!/.dekube/busybox sh
# Brings the API server up to date with the project's objects. It runs in the kubectl image.
#
#   load FOLDER RECORD
#
# FOLDER has a kubeconfig, and a file for each stage. A line of one is an identity, which starts
# with KIND/NAME, a tab and an object. RECORD keeps the lines that were loaded, so that only what a
# conversion has changed is written, and what applications write stays.
set -eu
umask 077
from=$1 record=$2 work=/tmp/load
export KUBECONFIG="$from/kubeconfig" HOME=/tmp
box() { /.dekube/busybox "$@"; }
box mkdir -p "$record" "$work"

await() {
	tries=0
	until kubectl get --raw /readyz --request-timeout 2s >/dev/null 2>"$work/why"; do
		[ $((tries += 1)) -lt 600 ] || { echo "The API server is not ready: $(box cat "$work/why")" >&2 && exit 1; }
		box sleep 0.2
	done
}

# unlisted FIELD OTHER FILE prints the lines of FILE whose FIELD is not in OTHER. Field 0 is the whole line.
unlisted() { box awk -F '\t' -v field="$1" -v other="$2" 'BEGIN { while ((getline <other) > 0) seen[$field] } !($field in seen)' "$3"; }

# send FILE ARGUMENT... gives the objects of a file to kubectl.
send() { sent=$1 && shift && box cut -f 2 "$sent" | kubectl "$@" --filename -; }

apply() { send "$1" apply --server-side --force-conflicts --validate=false --output name $flags; }

# remove gives no grace, since no kubelet would end it.
remove() { [ ! -s "$1" ] || send "$1" delete --ignore-not-found --force --wait=false >/dev/null 2>&1 || await; }

# insist writes one object in the ways that take more than apply does, such as a variable that is set
# twice, or a change to a field that is fixed.
insist() {
	apply "$1" && return
	[ "$stage" != statuses ] || return
	send "$1" create --validate=false 2>"$work/why" && return
	box grep -q AlreadyExists "$work/why" || return
	send "$1" replace --validate=false && return
	[ "$stage" = objects ] && remove "$1" && send "$1" create --validate=false
}

write() {
	[ -s "$1" ] || return 0
	apply "$1" >"$work/applied" 2>/dev/null && return
	await
	# kubectl prints no namespace, so each object of a name is in doubt unless all were applied.
	box awk -v applied="$work/applied" '
		function key() { match($1, "[./]"); return tolower(substr($1, 1, RSTART - 1)) substr($1, index($1, "/")) }
		BEGIN { while ((getline <applied) > 0) lacking[key()]-- }
		NR == FNR { lacking[key()]++; next }
		lacking[key()] > 0' "$1" "$1" >"$work/doubtful"
	while IFS= read -r line; do
		printf '%s\n' "$line" >"$work/one" && : >"$work/why"
		insist "$work/one" >/dev/null 2>&1 && continue
		echo "The API server refuses $(box cut -f 1 "$work/one")" >&2
		case $line in Secret/*) ;; *) box cat "$work/why" >&2 ;; esac # Its words may quote a value.
		box cat "$work/one" >>"$work/refused"
	done <"$work/doubtful"
	await
}

await
for stage in kinds objects statuses webhooks; do
	flags=
	[ $stage != statuses ] || flags='--subresource=status --field-manager=kubelet'
	box touch "$record/$stage" && : >"$work/refused"
	unlisted 0 "$record/$stage" "$from/$stage" >"$work/changed"
	unlisted 1 "$from/$stage" "$record/$stage" >"$work/gone"
	# As with Helm, a definition stays, with the resources that applications have made of it.
	case $stage in objects | webhooks) remove "$work/gone" ;; esac
	write "$work/changed"
	unlisted 0 "$work/refused" "$from/$stage" >"$record/new"
	box mv "$record/new" "$record/$stage"
	if [ $stage = kinds ] && box grep '^CustomResourceDefinition/' "$work/changed" >"$work/defined"; then
		send "$work/defined" wait --for condition=established --timeout 30s >/dev/null || true
	fi
done
