# shellcheck shell=bash
# The steps that install.sh and the package share. Each looks before it acts, and none touches the family's box.

readonly HOME_DIR=/opt/tabletop-companion
readonly VENV=$HOME_DIR/venv
readonly STATE=/var/lib/tabletop-companion
FILES=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
readonly FILES
# On the reference BLAS that apt's numpy brings, teaching takes three times as long as on OpenBLAS.
# NetworkManager's hotspot needs dnsmasq.
# shellcheck disable=SC2034
readonly PACKAGES=(python3-venv python3-numpy libopenblas0-pthread python3-picamera2 python3-lgpio espeak-ng alsa-utils
    polkitd dnsmasq-base iw)
declare -rA PLACES=(
    [companion.sh]=/usr/local/bin/companion
    [helper.sh]=/usr/local/libexec/companion-helper
    [companion.rules]=/etc/polkit-1/rules.d/50-tabletop-companion.rules
    [wifi.conf]=/etc/NetworkManager/conf.d/tabletop-companion.conf
    [companion-helper@.service]=/etc/systemd/system/companion-helper@.service
    [companion.service]=/etc/systemd/system/companion.service
)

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

# Any arguments are for the service's restart.
set_up_service() {
    local file mode
    for file in "${!PLACES[@]}"; do
        mode=0644
        [[ $file != *.sh ]] || mode=0755
        cmp -s "$FILES/$file" "${PLACES[$file]}" || run install -D -m "$mode" "$FILES/$file" "${PLACES[$file]}"
    done
    systemctl is-enabled --quiet companion.service 2>/dev/null || run systemctl enable companion.service
    if "$changed" && systemd_runs; then
        run systemctl daemon-reload
        if systemctl is-active --quiet NetworkManager.service; then run nmcli general reload conf; fi
        run systemctl restart "$@" companion.service
    fi
}

remove_service() {
    local path
    if [[ -e ${PLACES[companion.service]} ]]; then
        if systemd_runs; then run systemctl stop companion.service; fi
        run systemctl disable companion.service
    fi
    for path in "${PLACES[@]}" "$VENV"; do
        [[ ! -e $path ]] || run rm -r "$path"
    done
    if "$changed" && systemd_runs; then run systemctl daemon-reload; fi
    echo "Your lessons and games stay in $STATE, with the user that owns them."
}
