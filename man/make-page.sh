#!/usr/bin/env bash
# Usage: make-page.sh PROGRAM SCDOC NAME PAGE
# Writes the man page NAME, which is contrail or contrail-COMMAND.
set -euo pipefail
program=$1 scdoc=$2 name=$3 page=$4
cd "$(dirname "$0")"

if [ "$name" = contrail ]; then
    command=()
    summary="Trace real-time systems, and check their timing"
else
    command=("${name#contrail-}")
    summary=$("$program" --help | sed -n "s/^  ${command[0]}  *//p")
fi

{
    printf '%s(1) "%s" "Contrail"\n\n' "$name" "$("$program" --version)"
    printf '# NAME\n\n%s - %s\n\n' "$name" "${summary,}"
    "$program" "${command[@]}" --help | awk -f help.awk
    echo
    sed -e '/^@STATUSES@$/{r statuses.scd' -e 'd}' "$name.scd"
} | "$scdoc" >"$page.new"
mv "$page.new" "$page"
