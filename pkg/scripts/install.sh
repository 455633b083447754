# Puts busybox and the other scripts in the volume that containers mount at /.dekube, and opens the
# folders given as arguments to every user. A file that is in use is replaced, never rewritten.
#
# Those folders hold the marks of Jobs. A Job loses its mark if a claim that it left data in is empty.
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
	for list in "$folder"/*.claims; do
		[ -f "$list" ] || continue
		for claim in $(cat "$list"); do
			if [ -d "/claims/$claim" ] && [ -z "$(find "/claims/$claim" ! -type d 2>&1 | head -n 1)" ]; then
				rm -f "${list%.claims}" "$list"
			fi
		done
	done
done
