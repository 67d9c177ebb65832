#!/usr/bin/env bash
# Installs, upgrades or removes Tabletop Companion on Raspberry Pi OS (Bookworm or Trixie, 64-bit).
# Each step looks before it acts, so a second run changes nothing. The family's box is never touched.
set -euo pipefail
umask 022

readonly HOME_DIR=/opt/tabletop-companion
readonly VENV=$HOME_DIR/venv
readonly STATE=/var/lib/tabletop-companion
readonly UNIT=/etc/systemd/system/companion.service
readonly RULES=/etc/polkit-1/rules.d/50-tabletop-companion.rules
readonly COMMAND=/usr/local/bin/companion
# On the reference BLAS that apt's numpy brings, teaching takes three times as long as on OpenBLAS.
readonly PACKAGES=(python3-venv python3-numpy libopenblas0-pthread python3-picamera2 python3-lgpio espeak-ng alsa-utils polkitd)
SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
readonly SOURCE

dry_run=false
changed=false

fail() {
    echo "$*" >&2
    exit 1
}

run() {
    changed=true
    echo "+ $*"
    "$dry_run" || "$@"
}

systemd_runs() {
    [[ -d /run/systemd/system ]]
}

install_packages() {
    local package missing=()
    for package in "${PACKAGES[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        run apt-get update
        run env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}" ||
            fail "apt could not install ${missing[*]}. Check that this is Raspberry Pi OS, and that it is online."
    fi
}

add_user() {
    local group
    id companion &>/dev/null ||
        run useradd --system --user-group --home-dir "$STATE" --no-create-home --shell /usr/sbin/nologin companion
    for group in video gpio audio; do
        getent group "$group" >/dev/null || run groupadd --system "$group"
        [[ " $(id -nG companion 2>/dev/null) " == *" $group "* ]] || run usermod -aG "$group" companion
    done
    [[ -d $STATE ]] || run install -d -o companion -g companion -m 0750 "$STATE"
}

install_program() {
    local numpy wanted
    # picamera2 from apt only works with the numpy from apt, so pip is held to that one.
    numpy=$(/usr/bin/python3 -IB -c 'import numpy; print(numpy.__version__)' 2>/dev/null || echo "from apt")
    wanted="$(/usr/bin/python3 -V) numpy $numpy $(
        cd "$SOURCE"
        find pyproject.toml companion calibration hardware -type f -not -path '*/__pycache__/*' -print0 |
            LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum
    )"
    [[ $(cat "$HOME_DIR/installed" 2>/dev/null) == "$wanted" && -x $VENV/bin/companion ]] && return
    run /usr/bin/python3 -m venv --system-site-packages "$VENV"
    # pip installs a folder anew even when its version is the same.
    run "$VENV/bin/python" -m pip install --no-cache-dir --only-binary :all: "numpy==$numpy" "$SOURCE" ||
        fail "pip could not install the companion. Check that the Pi is online, and that its system is 64-bit."
    run "$VENV/bin/python" -I -m companion.vision.core.backbone ||
        fail "The pretrained model could not be fetched. Check that the Pi is online."
    "$dry_run" || echo "$wanted" >"$HOME_DIR/installed"
}

copy() {
    cmp -s "$SOURCE/hardware/$1" "$2" || run install -D -m "$3" "$SOURCE/hardware/$1" "$2"
}

install_all() {
    /usr/bin/python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "This needs Python 3.11 or later. Use Raspberry Pi OS Bookworm or Trixie."
    [[ $(dpkg --print-architecture) == *64 ]] || fail "This needs the 64-bit Raspberry Pi OS."
    install_packages
    add_user
    install_program
    copy companion.sh "$COMMAND" 0755
    copy companion.rules "$RULES" 0644
    copy companion.service "$UNIT" 0644
    systemctl is-enabled --quiet companion.service 2>/dev/null || run systemctl enable companion.service
    if "$changed" && systemd_runs; then
        run systemctl daemon-reload
        run systemctl restart companion.service
    fi
}

uninstall() {
    local path
    if [[ -e $UNIT ]]; then
        if systemd_runs; then run systemctl stop companion.service; fi
        run systemctl disable companion.service
    fi
    for path in "$UNIT" "$RULES" "$COMMAND" "$HOME_DIR"; do
        [[ ! -e $path ]] || run rm -r "$path"
    done
    if "$changed" && systemd_runs; then run systemctl daemon-reload; fi
    echo "Your lessons and games stay in $STATE, with the user that owns them."
}

action=install_all
for option in "$@"; do
    case $option in
    --dry-run) dry_run=true ;;
    --uninstall) action=uninstall ;;
    -h | --help)
        echo "Usage: sudo $0 [--dry-run] [--uninstall]"
        exit
        ;;
    *) fail "$option is not known. Usage: sudo $0 [--dry-run] [--uninstall]" ;;
    esac
done
"$dry_run" || ((EUID == 0)) || fail "This needs root. Run: sudo $0 $*"
"$action"
if ! "$changed"; then
    echo "Nothing to do."
elif "$dry_run"; then
    echo "That was a dry run: nothing was changed."
else
    echo "Done."
fi
