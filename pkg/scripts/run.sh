#!/.dekube/busybox sh
# Runs a container's command when the kubelet or the Job controller would.
#
#   --mark=FILE     record success here, and do nothing if every such file has the record
#   --unless=FILE   do nothing if every such file has the record: the pod's Job is done
#   --record=TEXT   what success is recorded as; it changes with the spec
#   --once          any record will do: a hook for installs runs once, whatever changes later
#   --claim=ID:PATH with the record, list this claim if it holds data, so that wiping it is noticed
#   --deadline=N    fail once N seconds have passed since the first try
#   --each=N        fail a try after N seconds
#   --grace=N       at either limit, wait so long between the signal and the kill
#   --tries=N       wait longer after each failure but the Nth, since Docker would retry at once
#   --final         after the Nth failure, fail without running: Swarm cannot count the tries
#   --address=NAME  set this variable to the container's IP address
#   --after=FILE    first wait until this file exists
#   --stay          retry here, and keep running after success, so that the engine restarts this too
#   --linger        with nothing to do, still stay long enough for Compose to run a postStart hook
#   --within=N      stop the command after N seconds, and succeed whatever it does
#
# The command inherits this shell's variables, so their names keep clear of any application's.
_dk_record=done _dk_marks= _dk_unless= _dk_tries=0 _dk_stay= _dk_linger= _dk_final= _dk_within=
_dk_once= _dk_claims= _dk_deadline= _dk_each= _dk_limit=

_dk_sleep() {
	/.dekube/busybox sleep "$1" &
	wait $!
}

_dk_recorded() {
	[ $# -gt 0 ] || return 1
	for _dk_file; do
		[ -n "$_dk_once" ] && [ -s "$_dk_file" ] && continue
		[ "$(/.dekube/busybox cat "$_dk_file" 2>/dev/null)" = "$_dk_record" ] || return 1
	done
}

_dk_write() {
	echo "$2" >"$1.new" && /.dekube/busybox mv -f "$1.new" "$1"
}

_dk_filled() {
	while IFS= read -r _dk_claim; do
		[ -z "$_dk_claim" ] || [ -z "$(/.dekube/busybox find "${_dk_claim#*:}" ! -type d 2>/dev/null | /.dekube/busybox head -n 1)" ] || echo "${_dk_claim%%:*}"
	done
}

# Sets how long this try may take. Each try is a new start of the container, so the end is kept in a file.
_dk_set_limit() {
	_dk_limit=$_dk_each
	[ -n "$_dk_deadline" ] || return 0
	_dk_left=$_dk_deadline
	if [ -n "$_dk_first" ]; then
		_dk_now=$(/.dekube/busybox date +%s)
		[ -e "$_dk_first.failures" ] && [ -s "$_dk_first.deadline" ] || _dk_write "$_dk_first.deadline" $((_dk_now + _dk_deadline))
		_dk_left=$(($(/.dekube/busybox cat "$_dk_first.deadline") - _dk_now))
	fi
	[ -n "$_dk_limit" ] && [ "$_dk_limit" -le $_dk_left ] || _dk_limit=$_dk_left
}

# Runs the command once, and stops it at its limit as the kubelet would.
_dk_try() {
	_dk_set_limit
	if [ "${_dk_limit:-1}" -gt 0 ]; then
		[ -z "$_dk_limit" ] || { /.dekube/busybox sleep "$_dk_limit" && kill -ALRM $$; } >/dev/null 2>&1 &
		_dk_run "$@"
		[ -n "$_dk_late" ] || return $_dk_status
	fi
	echo "dekube: DeadlineExceeded: this has been active for longer than activeDeadlineSeconds" >&2
	_dk_status=124
	return $_dk_status
}

_dk_expire() {
	[ -n "$_dk_limit" ] || return 0
	_dk_late=true
	kill -TERM $_dk_child 2>/dev/null
	{ /.dekube/busybox sleep "$_dk_grace" && kill -KILL $_dk_child; } >/dev/null 2>&1 &
}

# A Job that is stopped starts anew, with all its tries and all its time.
_dk_quit() {
	[ -z "$_dk_first" ] || /.dekube/busybox rm -f "$_dk_first.failures"
	exit 143
}

# Searches PATH as the runtime does. This shell would prefer its own commands to the image's.
_dk_locate() {
	_dk_program=$1 _dk_rest=$PATH:
	case $1 in */*) return ;; esac
	while [ -n "$_dk_rest" ]; do
		_dk_program=${_dk_rest%%:*} _dk_rest=${_dk_rest#*:}
		_dk_program=${_dk_program:-.}/$1
		[ -f "$_dk_program" ] && [ -x "$_dk_program" ] && return
	done
	echo "dekube: $1: executable file not found in PATH" >&2
	exit 127
}

_dk_exec() {
	_dk_locate "$1"
	_dk_name=$1
	shift
	_dk_words=$#
	set -- "$_dk_program" "$@"
	# A shell drops variables such as discovery.type, whose names it cannot spell.
	while IFS= read -r -d '' _dk_variable; do
		case ${_dk_variable%%=*} in [0-9]* | *[!A-Za-z0-9_]*) set -- "$_dk_variable" "$@" ;; esac
	done </proc/self/environ
	[ $# -eq $((_dk_words + 1)) ] || exec /.dekube/busybox env -- "$@"
	exec -a "$_dk_name" "$@"
}

# Runs the command as a child that gets our signals and our standard input.
_dk_run() {
	{ _dk_exec "$@" <&9 9<&- & } 9<&0
	_dk_child=$!
	trap '_dk_stopped=true; kill -TERM $_dk_child 2>/dev/null' TERM INT
	[ -z "$_dk_limit" ] || trap _dk_expire ALRM
	[ -z "$_dk_within" ] || { /.dekube/busybox sleep "$_dk_within" && kill -KILL $_dk_child; } >/dev/null 2>&1 &
	until wait $_dk_child; _dk_status=$?; ! kill -0 $_dk_child 2>/dev/null; do :; done
	trap _dk_quit TERM INT
	# A command that ends well because it was told to stop has not done its work.
	[ -z "$_dk_stopped" ] || _dk_quit
	return $_dk_status
}

_dk_back_off() {
	_dk_count=$_dk_first.failures
	_dk_failures=$(($(/.dekube/busybox cat "$_dk_count" 2>/dev/null) + 1))
	if [ $_dk_failures -eq "$_dk_tries" ]; then
		/.dekube/busybox rm -f "$_dk_count"
		[ -z "$_dk_final" ] || _dk_write "${_dk_marks# }.failed" ''
	else
		_dk_write "$_dk_count" $_dk_failures
		_dk_pause=$((_dk_failures > 6 ? 120 : 3 << (_dk_failures - 1)))
		if [ -n "$_dk_deadline" ]; then
			_dk_set_limit
			_dk_pause=$((_dk_left < 0 ? 0 : _dk_left < _dk_pause ? _dk_left : _dk_pause))
		fi
		_dk_sleep $_dk_pause
	fi
}

_dk_stopped= _dk_late= _dk_first= _dk_grace=30
trap _dk_quit TERM INT
while [ "$1" != -- ]; do
	case $1 in
	--mark=*) _dk_marks="$_dk_marks ${1#*=}" ;;
	--unless=*) _dk_unless="$_dk_unless ${1#*=}" ;;
	--record=*) _dk_record=${1#*=} ;;
	--once) _dk_once=true ;;
	--claim=*) _dk_claims=$_dk_claims${1#*=}$'\n' ;;
	--deadline=*) _dk_deadline=${1#*=} ;;
	--each=*) _dk_each=${1#*=} ;;
	--grace=*) _dk_grace=${1#*=} ;;
	--tries=*) _dk_tries=${1#*=} ;;
	--within=*) _dk_within=${1#*=} ;;
	--linger) _dk_linger=true ;;
	--stay) _dk_stay=true ;;
	--final) _dk_final=true ;;
	--address=*) _dk_ip=$(/.dekube/busybox hostname -i) && export "${1#*=}=${_dk_ip%% *}" ;;
	--after=*) until [ -e "${1#*=}" ]; do _dk_sleep 1; done ;;
	esac
	shift
done
shift

if [ -n "$_dk_within" ]; then
	_dk_run "$@"
	exit 0
fi
[ -n "$_dk_marks$_dk_deadline$_dk_each" ] || _dk_exec "$@"
if [ -z "$_dk_marks" ]; then
	_dk_try "$@"
	exit
fi
_dk_first=${_dk_marks# }
_dk_first=${_dk_first%% *}
if _dk_recorded $_dk_marks || _dk_recorded $_dk_unless; then
	echo "dekube: this has already succeeded, so it is not run again" >&2
	[ -z "$_dk_linger" ] || _dk_sleep 5
elif [ -n "$_dk_final" ] && [ -e "${_dk_marks# }.failed" ]; then
	echo "dekube: this has failed $_dk_tries times, so it is not run again" >&2
	exit 1
else
	until _dk_try "$@"; do
		_dk_back_off
		[ -n "$_dk_stay" ] || exit $_dk_status
	done
	for _dk_file in $_dk_marks; do
		[ -z "$_dk_claims" ] || _dk_write "$_dk_file.claims" "$(printf %s "$_dk_claims" | _dk_filled)"
		_dk_write "$_dk_file" "$_dk_record"
		/.dekube/busybox rm -f "$_dk_file.failures" "$_dk_file.deadline"
	done
fi
while [ -n "$_dk_stay" ]; do _dk_sleep 86400; done
