# Keeps a proxy's configuration to the pods that are ready, as the endpoints controller and kube-proxy do.
#
#   forward haproxy|traefik TEMPLATE POD...
#   forward await       wait, for about a second at most, until a running forwarder leads to all its pods
#
# Each POD is a DNS name, and then its checks. An argument that starts with a space belongs to the one before.
#
#   port NUMBER                                          this port counts once it has taken a connection
#   probe PERIOD TIMEOUT FAILURES SUCCESSES KIND PORT    a probe, with a path and headers if KIND is http
#
# A probe with a PERIOD of 0 and a port are tried until they pass, and again only after the proxy has
# logged a failure: databases count empty connections against a client.
#
# In the template, <N> is the name of pod N, and <N:PORT> its address. A line is left out while that port
# is not ready, and so is a paragraph that has lost all such lines. That closes its listener.
set -uf
proxy=$1 template=${2:-} dir=/tmp/forward bb=/bin/busybox nl='
'
trap 'exit 0' TERM INT USR1
if [ -d /.dekube ]; then
	bb=/.dekube/busybox
	until [ -x $bb ]; do sleep 0.1; done
fi

resolve() {
	$bb nslookup -type=a -timeout=1 -retry=1 "$1." 2>/dev/null | {
		found=
		while IFS=' 	' read -r key value; do
			case $key in Name:) found=true ;; Address:) [ -z "$found" ] || echo "$value" ;; esac
		done
	}
}

connect() { $bb timeout "$1" $bb nc "$address" "$2" -e $bb true >/dev/null 2>&1; }

# passes N PERIOD TIMEOUT FAILURES SUCCESSES KIND PORT [PATH HEADER...] runs probe N if it is due.
passes() {
	n=$1 period=$2 timeout=$3 failures=$4 successes=$5 kind=$6 port=$7
	shift 7
	eval "good=\${good_$n:-} streak=\${streak_$n:-0} due=\${due_$n:-0}"
	[ -z "$fresh" ] || good= streak=0
	# Passes in a row are a period apart.
	if [ -n "$doubt" ] || [ "$good$streak" = 0 ] || [ $((period > 0 && now >= due)) = 1 ]; then
		result=true
		if [ "$kind" = tcp ]; then
			connect "$timeout" "$port" || result=
		else
			$bb timeout "$timeout" /.dekube/probe http "$address:$port" "$@" >/dev/null 2>&1 || result=
		fi
		due=$((now + period)) streak=$((streak + 1))
		[ -n "$result" ] && needed=$successes || needed=$failures
		if [ "$result" = "$good" ] || [ $streak -ge "$needed" ]; then good=$result streak=0; fi
	fi
	eval "good_$n=$good streak_$n=$streak due_$n=$due"
	[ -n "$good" ]
}

# watch N NAME CHECKS writes the pod's address and its closed ports to a file whenever they change.
watch() {
	address= state= closed= seen=0 since=0
	while :; do
		IFS=. read -r now _ </proc/uptime
		read -r doubts <$dir/doubts || doubts=$seen
		found=$(resolve "$2") doubt= fresh= ready=true count=0 waiting=
		[ "$doubts" = "$seen" ] || doubt=true seen=$doubts
		found=${found%%"$nl"*}
		[ "$found" = "$address" ] && [ $since != 0 ] || address=$found fresh=true since=$now
		IFS=$nl
		for check in ${address:+$3}; do
			case $check in
			port*)
				port=${check#port?}
				case ${fresh:+$port}${doubt:+$port}:$closed in
				[0-9]* | *" $port "*) connect 1 "$port" || waiting="$waiting $port " ;;
				esac
				;;
			*)
				IFS='	' count=$((count + 1))
				# shellcheck disable=SC2086 # Tabs part the fields.
				passes $count ${check#probe?} || ready=
				;;
			esac
		done
		IFS=' '
		closed=$waiting found=${ready:+${address:+$1 $2 $address $waiting}}
		if [ "$found" != "$state" ]; then
			state=$found since=$now
			echo "$state" >$dir/new-"$1" && $bb mv $dir/new-"$1" $dir/pod-"$1" && echo changed >&3
		fi
		if { [ -z "$state" ] || [ -n "$closed" ]; } && [ $((now - since)) -lt 60 ]; then $bb usleep 200000; else $bb sleep 1; fi
	done
}

render() {
	# shellcheck disable=SC2016 # These are awk's variables.
	$bb awk -v template="$template" '
		function flush() {
			if (kept || !tagged) printf "%s\n", text
			text = ""; kept = tagged = 0
		}
		FILENAME != template {
			name[$1] = $2; address[$1] = $3
			for (i = 4; i <= NF; i++) closed[$1 ":" $i] = 1
			next
		}
		!NF { flush(); next }
		match($0, /<[0-9]+:[0-9a-z]+>/) {
			tagged = 1; tag = substr($0, RSTART + 1, RLENGTH - 2); pod = substr(tag, 1, index(tag, ":") - 1)
			if (address[pod] == "" || tag in closed) next
			kept = 1; gsub("<" tag ">", address[pod]); gsub("<" pod ">", name[pod])
		}
		{ text = text $0 "\n" }
		END { flush() }' $dir/pods "$template"
}

# The old process gives up its listeners, and ends when its connections have.
reload_haproxy() {
	old=$pid pid=
	$bb mv $dir/new $dir/haproxy.cfg
	if [ -n "$listeners" ]; then
		haproxy -D -f $dir/haproxy.cfg -p $dir/pid ${old:+-x $dir/socket -sf "$old"} 4>$dir/events || exit 1
		read -r pid <$dir/pid
	elif [ -n "$old" ]; then
		kill -USR1 "$old"
	fi
}

# Traefik follows the file, but opens and closes listeners only as it starts and ends.
reload_traefik() {
	$bb mv $dir/new $dir/traefik/traefik.toml
	[ "$listeners" != "$listening" ] || return 0
	[ -z "$pid" ] || { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null
	pid=
	[ -n "$listeners" ] || return 0
	traefik --configFile=$dir/traefik/traefik.toml >&3 2>&3 &
	pid=$!
}

caught_up() {
	[ -s $dir/applied ] || return 1
	while read -r _ name address closed; do
		[ -n "$address" ] && [ -z "$closed" ] && [ "$(resolve "$name")" = "$address" ] || return 1
	done <$dir/applied
}

if [ "$proxy" = await ]; then
	for _ in $($bb seq 40); do
		! caught_up || exit 0
		$bb usleep 30000
	done
	exit 1
fi

shift 2
$bb rm -rf $dir && $bb mkdir -p $dir/traefik && $bb mkfifo $dir/events || exit 1
exec 3<>$dir/events
echo 0 >$dir/doubts
pods=0 name= checks=
for word in "$@" ''; do
	case $word in
	' '*) checks="$checks	${word# }" ;;
	'port '* | 'probe '*) checks=$checks$nl$(IFS=' ' && set -- $word && IFS='	' && echo "$*") ;;
	*)
		if [ -n "$name" ]; then
			echo >$dir/pod-$pods
			watch $pods "$name" "$checks" &
			pods=$((pods + 1))
		fi
		name=$word checks=
		;;
	esac
done
while $bb sleep 5; do echo tick >&3; done &

pid= listening= doubts=0
while read -r event <&3; do
	case $event in
	tick) [ -z "$pid" ] || $bb kill -0 "$pid" || exit 1 ;;
	Proxy*stopped* | *'ended with '?[DL-]) ;; # A reload, and connections that had been made.
	changed)
		(set +f && $bb cat $dir/pod-*) >$dir/pods
		render >$dir/new
		listeners=$($bb sed -n 's/^# Port //p' $dir/new | $bb xargs)
		"reload_$proxy"
		listening=$listeners
		$bb mv $dir/pods $dir/applied
		echo "dekube: open ports: ${listeners:-none, since no pod is ready}"
		;;
	*)
		echo "$event"
		echo $((doubts += 1)) >$dir/doubts
		;;
	esac
done
