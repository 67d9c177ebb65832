#!/bin/bash
# Tabletop Companion: installs the package that lies on the memory card, and at each boot a newer one.
# On the card this file is called vendor-data, which cloud-init runs once, at the first boot. Do not edit it.
set -euo pipefail
umask 022
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

readonly NAME=tabletop-companion CARD=/boot/firmware KEPT=/var/lib/tabletop-companion-card
readonly SELF=/usr/local/sbin/companion-card SETTINGS=/var/lib/tabletop-companion/box/settings.toml
readonly STEADY_SECONDS=30 OFFLINE_SECONDS=120
readonly BEGUN="1047 1568" FAILED="392 392 392" # tunes, in hertz. Success is the companion's own chime.

tell() {
    echo "$*"
    { printf '%s\r\n' "$*" >>"$CARD/companion-install.txt" && sync "$CARD/companion-install.txt"; } || echo "The card refuses."
}

# shellcheck disable=SC2086
play() {
    (cd /run && python3 -I - "$SETTINGS" $1) <<'PYTHON' || echo "The buzzer could not be played."
import pathlib, re, sys, time
import lgpio

settings = pathlib.Path(sys.argv[1])
given = settings.exists() and re.search(r"(?im)^\s*buzzer\s*=\s*(\d+)", settings.read_text(errors="replace"))
pin = int(given[1]) if given else 12
for device in pathlib.Path("/dev").glob("gpiochip*"):
    chip = lgpio.gpiochip_open(int(device.name.removeprefix("gpiochip")))
    if lgpio.gpio_get_chip_info(chip)[3] in ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"):
        lgpio.gpio_claim_output(chip, pin)
        for hertz in sys.argv[2:]:
            for duty in (50, 0):
                lgpio.tx_pwm(chip, pin, int(hertz), duty)
                time.sleep(0.4)
        lgpio.gpio_write(chip, pin, 0)
        break
PYTHON
}

set_up() {
    install -D -m 0755 "$0" "$SELF"
    cat >/etc/systemd/system/companion-card.service <<UNIT
[Unit]
Description=Tabletop Companion's package on the memory card
RequiresMountsFor=$CARD
After=NetworkManager.service

[Service]
ExecStart=$SELF check
# Until the Pi is online, where it needs to be.
RestartForceExitStatus=75
RestartSec=$OFFLINE_SECONDS

[Install]
WantedBy=multi-user.target
UNIT
    systemctl daemon-reload
    systemctl enable companion-card.service
    systemctl restart --no-block companion-card.service
}

installed() {
    dpkg-query -W -f '${db:Status-Status} ${Version}' "$NAME" 2>/dev/null | sed -n 's/^installed //p' || true
}

# Sets package and version to those of the newest that is worth trying.
find_newest() {
    local file found
    package="" version=$(installed)
    for file in "$CARD/$NAME"*.deb; do
        [[ -f $file ]] || continue
        if ! found=$(dpkg-deb -f "$file" Version); then
            say_once "${file##*/} is damaged. Copy it onto the card again."
        elif dpkg --compare-versions "$found" gt "$version" && ! grep -qsxF "$(sha256sum <"$file")" "$KEPT/refused"; then
            package=$file version=$found
        fi
    done
}

say_once() {
    [[ $(tail -n 1 "$CARD/companion-install.txt" 2>/dev/null) != "$*"$'\r' ]] || return 0
    tell "$*"
    systemctl is-active --quiet companion.service || play "$FAILED"
}

# Fetches what the package needs of the system, and changes nothing yet.
is_fetched() {
    local fetch=(apt-get -o DPkg::Lock::Timeout=600 install -y --no-install-recommends --download-only "$package")
    "${fetch[@]}" || { apt-get update && "${fetch[@]}"; }
}

comes_up() {
    local started
    systemctl start companion.service || return 1
    started=$(systemctl show --property InvocationID companion.service)
    sleep "$STEADY_SECONDS"
    [[ $(systemctl show --property InvocationID companion.service) == "$started" ]] &&
        python3 -I -c 'import http.client as h, sys; c = h.HTTPConnection("127.0.0.1", timeout=120); c.request("GET", "/"); sys.exit(c.getresponse().status != 200)'
}

roll_back() {
    systemctl stop companion.service || true
    play "$FAILED"
    if [[ ! -e $KEPT/good.deb ]]; then
        tell "There is no earlier version to go back to. Put a newer package on the card."
    elif dpkg -i "$KEPT/good.deb" && comes_up; then
        tell "I have gone back to version $(installed). Your lessons and games are safe."
    else
        tell "The earlier version does not start either. Your lessons and games are safe."
    fi
}

check() {
    mkdir -p "$KEPT"
    if [[ -e $KEPT/trying ]]; then
        tell "The last installation was cut short."
        dpkg --configure -a || true
        if [[ -e $KEPT/good.deb ]]; then dpkg -i "$KEPT/good.deb"; else dpkg --purge --force-remove-reinstreq "$NAME"; fi || true
        rm "$KEPT/trying"
    fi
    find_newest
    [[ $package ]] || return 0
    if ! dpkg-deb --contents "$package" >/dev/null; then
        say_once "${package##*/} is damaged. Copy it onto the card again."
        return 0
    fi
    if ! is_fetched; then
        say_once "To install, I need the internet once. Give Imager your Wi-Fi, or plug in a network cable. I keep trying."
        exit 75
    fi
    tell "Installing version $version. Leave the power on."
    touch "$KEPT/trying" && sync
    systemctl stop companion.service 2>/dev/null || true
    play "$BEGUN"
    if apt-get -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "$package" && comes_up; then
        cp "$package" "$KEPT/new.deb" && sync && mv "$KEPT/new.deb" "$KEPT/good.deb"
        install -m 0755 /opt/tabletop-companion/setup/card.sh "$SELF"
        tell "Version $version is installed and running. companion.txt tells how to reach me."
    else
        sha256sum <"$package" >>"$KEPT/refused"
        tell "Version $version does not start."
        journalctl --boot --unit companion.service --unit companion-card.service --lines 200 >"$CARD/companion-log.txt" || true
        roll_back
    fi
    rm "$KEPT/trying" && sync
}

if [[ ${1:-} == check ]]; then check; else set_up; fi
