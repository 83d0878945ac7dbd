#!/usr/bin/env bash
# Usage: record.sh DIR 'CHANNEL OPTIONS' 'CONTEXTS' COMMAND...
# Traces a command with LTTng-UST. The daemons run in namespaces of their own, so they meet no
# other LTTng on the machine and end with the script.
set -euo pipefail

if [ $$ -ne 1 ]; then
    exec unshare --map-root-user --mount --net --pid --fork --kill-child --mount-proc "$0" "$@"
fi
output=$1
read -ra channel_options <<<"$2"
read -ra contexts <<<"$3"
shift 3

mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
export LTTNG_HOME=/run LTTNG_UST_ALLOW_BLOCKING=1
lttng-sessiond --daemonize --no-kernel --group=root
lttng -q create session --output="$output"
lttng -q enable-channel --userspace "${channel_options[@]}" channel
lttng -q enable-event --userspace --channel=channel --all
for context in "${contexts[@]}"; do
    lttng -q add-context --userspace --channel=channel --type="$context"
done
lttng -q start
"$@"
lttng -q stop
lttng -q destroy
