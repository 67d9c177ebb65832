#!/usr/bin/env bash
# Builds the files for the memory card: one arm64 package for Bookworm and Trixie, and its installer.
# Usage: build.sh PYTHON FOLDER. With LOCK=1 it first chooses the newest wheels anew.
set -euo pipefail
umask 022
python=$1 card=$2
# shellcheck source=hardware/package/steps.sh
source "$(dirname "$0")/steps.sh"
checkout=$(cd "$FILES/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root home=$scratch/root$HOME_DIR
# With each system's own numpy, which its picamera2 needs.
systems=(3.11:1.24.2 3.13:2.2.4)
pip=("$python" -m pip --quiet --disable-pip-version-check)
for_arm=(--only-binary=:all: --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64)

lock() {
    local system
    for system in "${systems[@]}"; do
        "${pip[@]}" download -d "$scratch/${system%:*}" "${for_arm[@]}" --python-version "${system%:*}" "numpy==${system#*:}" "$own"
        (
            cd "$scratch/${system%:*}"
            rm numpy-* tabletop_companion-*
            sha256sum -- *.whl | awk '{ split($2, part, "-"); print part[1] "==" part[2] " --hash=sha256:" $1 }' | LC_ALL=C sort -f
        ) >"$FILES/wheels-${system%:*}.txt"
    done
}

"${pip[@]}" wheel --no-deps -w "$scratch" "$checkout"
own=$(echo "$scratch"/tabletop_companion-*.whl)
[[ -z ${LOCK:-} ]] || lock
for system in "${systems[@]}"; do
    unpack=("${pip[@]}" install --root-user-action ignore --no-deps --no-compile --target "$home/lib/${system%:*}" "${for_arm[@]}" --python-version "${system%:*}")
    "${unpack[@]}" --require-hashes -r "$FILES/wheels-${system%:*}.txt"
    rm -r "$home/lib/${system%:*}/bin"
    "${unpack[@]}" "$own"
    rm -r "$home/lib/${system%:*}/bin" "$home/lib/${system%:*}"/*.dist-info/direct_url.json
done
model=$("$python" -m companion.vision.core.backbone)
install -D -m 0644 "$model" "$home/models/$(echo "$model" | rev | cut -d/ -f1-3 | rev)"
(cd "$FILES" && install -D -m 0644 -t "$home/setup" steps.sh card.sh "${!PLACES[@]}")
install -D -m 0644 "$checkout/LICENSE" "$root/usr/share/doc/tabletop-companion/copyright"
install -D -m 0755 -t "$root/DEBIAN" "$FILES"/{postinst,prerm}
hardlink --quiet --content "$home/lib" # most wheels are the same for both

number=${own##*/tabletop_companion-}
version=${VERSION:-${number%%-*}+$(TZ=UTC git -C "$checkout" log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S)}
cat >"$root/DEBIAN/control" <<CONTROL
Package: tabletop-companion
Version: $version
Architecture: arm64
Maintainer: Tabletop Companion
Section: games
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: $(IFS=, && echo "${PACKAGES[*]}")
Description: camera referee for children's board games
CONTROL
mkdir -p "$card"
rm -f "$card"/tabletop-companion_*.deb
dpkg-deb --root-owner-group -Zzstd -z6 --build "$root" "$card/tabletop-companion_${version}_arm64.deb"
install -m 0644 "$FILES/card.sh" "$card/vendor-data"
