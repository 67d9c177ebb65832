#!/bin/sh
# The two things that the companion may ask root for: its note on the card, and the Wi-Fi's country.
set -eu
case $1 in
note)
    # Read as its owner, so that a link in its place shows nothing that the companion could not read.
    note=$(runuser -u companion -- timeout 5 head -c 4096 /run/tabletop-companion/note.txt)
    if [ -d /boot/firmware ] && [ "$note" != "$(cat /boot/firmware/companion.txt 2>/dev/null)" ]; then
        printf '%s\n' "$note" >/boot/firmware/companion.txt
        sync /boot/firmware/companion.txt
    fi
    ;;
country-[A-Z][A-Z])
    if command -v raspi-config >/dev/null; then
        raspi-config nonint do_wifi_country "${1#country-}"
    else
        echo "options cfg80211 ieee80211_regdom=${1#country-}" >/etc/modprobe.d/tabletop-companion.conf
        iw reg set "${1#country-}"
    fi
    ;;
*) exit 2 ;;
esac
