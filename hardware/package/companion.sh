#!/bin/sh
# Runs the installed companion. Under sudo it runs as the service's user, on the service's box.
set -eu
program=/opt/tabletop-companion/venv/bin/companion
if [ "$(id -u)" != 0 ]; then
    exec "$program" "$@"
fi
export COMPANION_APPLIANCE=1 COMPANION_BOX="${COMPANION_BOX:-/var/lib/tabletop-companion/box}"
# lgpio needs a working directory that it can write in. Elsewhere, give files by their whole path.
if ! runuser -u companion -- test -w .; then
    cd /var/lib/tabletop-companion
fi
exec runuser -u companion -- "$program" "$@"
