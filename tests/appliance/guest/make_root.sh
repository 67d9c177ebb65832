#!/usr/bin/env bash
# Makes an arm64 Trixie root, as like Raspberry Pi OS as Debian's packages allow. Usage: make_root.sh FOLDER
# It has the package's dependencies already, since the guest gets no network card.
set -euo pipefail
system=linux-image-arm64,systemd-sysv,dbus,udev,cloud-init,network-manager,wpasupplicant,wireless-regdb,tzdata
ours=python3-venv,python3-numpy,libopenblas0-pthread,espeak-ng,alsa-utils,polkitd,dnsmasq-base,iw
other_radios=hostapd,udhcpc,iproute2
update-binfmts --enable qemu-aarch64
mmdebstrap --quiet --variant=apt --architectures=arm64 --include="$system,$ours,$other_radios" \
    --aptopt='Apt::Install-Recommends "false"' trixie "$1.draft"
mv "$1.draft" "$1"
