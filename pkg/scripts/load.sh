#!/.dekube/busybox sh
# Brings the API server up to date with the project's objects. It runs in the kubectl image.
#
#   load FOLDER RECORD
#
# FOLDER has a kubeconfig, and a file for each stage. A line of one is an identity, a tab and an
# object. RECORD keeps the lines that were loaded, so that only what a conversion has changed is
# written, and what applications write stays.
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

# write FILE halves a file that fails, down to the object that is refused.
write() {
	[ -s "$1" ] || return 0
	send "$1" apply --server-side --force-conflicts --validate=false $flags >/dev/null 2>"$work/why" && return
	await
	if [ "$(box wc -l <"$1")" -gt 1 ]; then
		box awk -v file="$1" '{ print >(file NR % 2) }' "$1"
		write "${1}0" && write "${1}1"
	elif ! send "$1" replace --validate=false $flags >/dev/null 2>&1 &&
		! { [ "$stage" = objects ] && send "$1" create --dry-run=server --validate=false 2>&1 | box grep -q AlreadyExists && recreate "$1"; }; then
		# The server's words may quote a Secret.
		echo "The API server refuses $(box cut -f 1 "$1")" >&2
		box grep -q '^Secret ' "$1" || send "$1" apply --server-side --force-conflicts --validate=false --dry-run=server $flags >/dev/null || true
		box cat "$1" >>"$work/refused"
	fi
}

# remove and recreate give no grace, since no kubelet would end it.
remove() { [ ! -s "$1" ] || send "$1" delete --ignore-not-found --force --wait=false >/dev/null 2>&1 || await; }
recreate() { remove "$1" && send "$1" create --validate=false >/dev/null 2>&1; }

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
	if [ $stage = kinds ] && box grep '^CustomResourceDefinition ' "$work/changed" >"$work/defined"; then
		send "$work/defined" wait --for condition=established --timeout 30s >/dev/null || true
	fi
done
