# Puts busybox and the other scripts in the volume that containers mount at /.dekube, and opens the
# folders given as arguments to every user. A file that is in use is replaced, never rewritten.
set -eu
for source in /bin/busybox /scripts/*; do
	target=/.dekube/${source##*/}
	[ "$source" != "$0" ] || continue
	cmp -s "$source" "$target" && continue
	cp "$source" "$target.new"
	chmod 755 "$target.new"
	mv "$target.new" "$target"
done
for folder; do
	mkdir -p "$folder"
	chmod 777 "$folder"
	# RENAMED_RECORDS lists OLD:NEW for the marks that an earlier format has written.
	for pair in $(echo "${RENAMED_RECORDS:-}" | tr , ' '); do
		grep -lsx "${pair%:*}" "$folder"/* | while read -r mark; do
			echo "${pair#*:}" >"$mark.renamed" && mv -f "$mark.renamed" "$mark"
		done
	done
done
