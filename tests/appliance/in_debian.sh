#!/usr/bin/env bash
# Runs the real install script in a Debian 12 root made for the purpose. Needs root, a network,
# debootstrap and systemd-nspawn. Only the Pi's own two packages are stood in for.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

inside() { chroot "$root" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root PIP_CERT=/src/ca.crt "$@"; }
snapshot() { (cd "$root" && find etc opt usr var -printf '%p %T@ %s %m %u\n' | sort | sha256sum); }
check() { echo "== $1"; }

debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus,python3,ca-certificates bookworm "$root" >/dev/null
mkdir "$root/src"
git -C "$checkout" archive HEAD | tar -x -C "$root/src"
cp /etc/hosts /etc/resolv.conf "$root/etc/"
cp /etc/ssl/certs/ca-certificates.crt "$root/src/ca.crt"
printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
for package in python3-picamera2 python3-lgpio; do
    mkdir -p "$root/tmp/$package/DEBIAN"
    printf 'Package: %s\nVersion: 0\nArchitecture: all\nMaintainer: tests\nDescription: stand-in\n' "$package" \
        >"$root/tmp/$package/DEBIAN/control"
    inside sh -c "dpkg-deb -b /tmp/$package && dpkg -i /tmp/$package.deb" >/dev/null
done

check "a dry run changes nothing"
before=$(snapshot)
inside /src/hardware/install.sh --dry-run
[[ $(snapshot) == "$before" ]]

check "it installs, on the system's numpy"
inside /src/hardware/install.sh >"$root/tmp/install.log" 2>&1 || { tail -30 "$root/tmp/install.log" && false; }
inside /opt/tabletop-companion/venv/bin/python -B -c 'import numpy; print(numpy.__version__, numpy.__file__)' |
    grep '^1.24.2 /usr/lib/'
inside sh -c 'readlink -f /usr/lib/*/libblas.so.3' | grep openblas
inside systemctl is-enabled companion.service

check "the unit is sound"
[[ -z $(systemd-analyze verify --man=no --root="$root" companion.service 2>&1 | tee -a /dev/stderr) ]]

check "a second run changes nothing"
before=$(snapshot)
inside /src/hardware/install.sh | grep 'Nothing to do'
[[ $(snapshot) == "$before" ]]

check "the demo runs, as the service's user"
inside companion demo --json | tail -1 | grep '"event": "game_over"'

check "real systemd starts Flash on a slow core with no cache, and comes up on damaged files and a full disk"
install -m 644 "$checkout/tests/appliance/picamera2_stand_in.py" "$root/usr/lib/python3/dist-packages/picamera2.py"
inside /opt/tabletop-companion/venv/bin/python -B -c '
import pathlib, cv2
from companion.games.flash.practice.players import FlashPractice
practice = FlashPractice(1, 4)
practice.write_lessons(pathlib.Path("/srv"))
cv2.imwrite("/srv/table.png", practice.draw())'
inside companion teach flash /srv/flash
rm -r "$root/var/lib/tabletop-companion/box/cache"
"$checkout/tests/appliance/under_systemd.sh" "$root"
(cd "$root/var/lib/tabletop-companion/box" && rm settings.toml lens.json box.json)

check "an upgrade brings the new code and leaves the box"
inside companion calibrate area 0 0 0.5 0.5
box() { (cd "$root/var/lib/tabletop-companion/box" && find . -printf '%p %T@ %s %u\n' | sort); }
before=$(box)
echo "UPGRADED = True" >>"$root/src/companion/__init__.py"
inside /src/hardware/install.sh >/dev/null
inside /opt/tabletop-companion/venv/bin/python -c 'from companion import UPGRADED'
[[ $(box) == "$before" ]]

check "uninstalling leaves only the box"
inside /src/hardware/install.sh --uninstall
[[ ! -e $root/opt/tabletop-companion && ! -e $root/usr/local/bin/companion ]]
[[ -z $(find "$root/etc" -name '*companion*') && $(box) == "$before" ]]
echo "The install script passed."
