#!/usr/bin/env bash
# Installs, upgrades or removes Tabletop Companion on Raspberry Pi OS (Bookworm or Trixie, 64-bit).
# Each step looks before it acts, so a second run changes nothing. The family's box is never touched.
set -euo pipefail
umask 022

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
readonly SOURCE
# shellcheck source=hardware/package/steps.sh
source "$SOURCE/hardware/package/steps.sh"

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

install_all() {
    /usr/bin/python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "This needs Python 3.11 or later. Use Raspberry Pi OS Bookworm or Trixie."
    [[ $(dpkg --print-architecture) == *64 ]] || fail "This needs the 64-bit Raspberry Pi OS."
    install_packages
    add_user
    install_program
    set_up_service --job-mode=replace
}

uninstall() {
    remove_service
    [[ ! -e $HOME_DIR ]] || run rm -r "$HOME_DIR"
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
[[ ! -d $HOME_DIR/setup ]] || fail "The package is installed here. Upgrade that, or first run: sudo apt remove tabletop-companion"
"$action"
if ! "$changed"; then
    echo "Nothing to do."
elif "$dry_run"; then
    echo "That was a dry run: nothing was changed."
else
    echo "Done."
fi
