#!/usr/bin/env bash
# Boots an installed Debian root, so that real systemd starts the unit as it is, on a tenth of one core.
set -euo pipefail
root=$1
here=$(cd "$(dirname "$0")" && pwd)

if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    group=/sys/fs/cgroup/companion-test-$$
    mkdir "$group"
    quota=$group/cpu.max slow="2000 20000" fast=max
else
    group=/sys/fs/cgroup/cpu/companion-test-$$
    mkdir "$group"
    echo 20000 >"$group/cpu.cfs_period_us"
    quota=$group/cpu.cfs_quota_us slow=2000 fast=-1
fi
# The container makes its own groups under those that it starts in, so it gets new ones in every hierarchy that it uses.
groups=("$group")
for hierarchy in /sys/fs/cgroup/{systemd,unified}; do
    if [[ -d $hierarchy ]]; then
        mkdir "$hierarchy/companion-test-$$"
        groups+=("$hierarchy/companion-test-$$")
    fi
done

(
    for one in "${groups[@]}"; do echo "$BASHPID" >"$one/cgroup.procs"; done
    exec systemd-nspawn --quiet --boot --register=no --keep-unit --private-network --console=passive \
        --directory "$root" >"$root/srv/console.log" 2>&1
) &
nspawn=$!
finish() {
    echo "$fast" >"$quota"
    kill "$nspawn" 2>/dev/null || true
    wait "$nspawn" || true
    find "${groups[@]}" -depth -type d -exec rmdir {} +
}
trap finish EXIT

until init=$(pgrep --parent "$nspawn" --exact systemd); do
    kill -0 "$nspawn"
    sleep 0.1
done
echo "$slow" >"$quota"
nsenter --target "$init" --net python3 "$here/under_systemd.py" "$init" "$quota" "$fast"
# A container that reboots ends with this status.
status=0
wait "$nspawn" || status=$?
((status == 133))
