#!/usr/bin/env bash
# Boots an emulated arm64 Trixie three times, with the card's files on a FAT partition: to install, to upgrade, and with an
# upgrade that is broken. The guest has three simulated radios and no network card, so nothing leaves it.
# Usage: run.sh CARD_FOLDER WORK_FOLDER [STAGE...]. Needs root, mmdebstrap, qemu-user-static, qemu-system-arm and mtools.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
files=$(realpath "$1")
mkdir -p "$2" && cd "$2"
shift 2
export MTOOLS_SKIP_CHECK=1

prepare() {
    local package
    [[ -d root ]] || "$here/make_root.sh" "$PWD/root"
    for package in picamera2 lgpio; do
        mkdir -p "$package/DEBIAN"
        printf 'Package: python3-%s\nVersion: 0\nArchitecture: all\nMaintainer: tests\nDescription: stand-in\n' "$package" >"$package/DEBIAN/control"
    done
    install -D -m 644 "$here/lgpio.py" lgpio/usr/lib/python3/dist-packages/lgpio.py
    # With no camera in sight, since watching takes all of an emulated core.
    echo 'class Picamera2: global_camera_info = list' | install -D -m 644 /dev/stdin picamera2/usr/lib/python3/dist-packages/picamera2.py
    for package in picamera2 lgpio; do dpkg-deb -b "$package" && dpkg --root="$PWD/root" -i "$package.deb"; done >/dev/null
    install -m 644 "$here/check.py" root/root/check.py
    mkdir -p root/boot/firmware root/etc/systemd/system/multi-user.target.wants
    printf '/dev/vda / ext4 defaults 0 0\n/dev/vdb /boot/firmware vfat defaults,x-systemd.device-timeout=600 0 0\n' >root/etc/fstab
    # As in Raspberry Pi OS.
    printf 'datasource_list: [NoCloud, None]\ndatasource:\n  NoCloud:\n    seedfrom: file:///boot/firmware/\nnetwork: {config: disabled}\nssh_genkeytypes: []\nresize_rootfs: false\n' \
        >root/etc/cloud/cloud.cfg.d/99_card.cfg
    cat >root/etc/systemd/system/radios.service <<'UNIT'
[Unit]
Before=NetworkManager.service wpa_supplicant.service
[Service]
Type=oneshot
ExecStart=sh -ec 'modprobe mac80211_hwsim radios=3; touch /dev/gpiochip0; ip netns add phone; ip netns add home; iw phy phy1 set netns name phone; iw phy phy2 set netns name home'
UNIT
    cat >root/etc/systemd/system/check.service <<'UNIT'
[Unit]
After=radios.service
[Service]
ExecStart=sh -c 'python3 /root/check.py || { journalctl -b -o short-monotonic -u companion -u companion-card -u "companion-helper@*" -u "cloud-*" -u NetworkManager -n 300 --no-pager; }; systemctl poweroff'
StandardOutput=tty
StandardError=tty
UNIT
    ln -sf ../radios.service ../check.service root/etc/systemd/system/multi-user.target.wants/
    # Emulation is many times slower than a Pi.
    printf '[Service]\nTimeoutStartSec=900\nWatchdogSec=180\n' | install -D -m 644 /dev/stdin root/etc/systemd/system/companion.service.d/slow.conf
    rm -f root.img card.img
    mke2fs -q -t ext4 -d root root.img 5G
    mformat -C -F -T $((512 * 2048)) -i card.img ::
    echo 'instance-id: card' | mcopy -i card.img - ::meta-data
    printf '#cloud-config\nhostname: raspberrypi\nruncmd: [[touch, /run/imager-ran]]\n' | mcopy -i card.img - ::user-data
    mcopy -i card.img "$files/vendor-data" ::
    rm -rf package && dpkg-deb --raw-extract "$files"/*.deb package
}

put_on_the_card() {
    sed -i "s/^Version: .*/Version: $1/" package/DEBIAN/control
    dpkg-deb --root-owner-group -Zzstd -z1 --build package "tabletop-companion_$1_arm64.deb" >/dev/null
    mcopy -o -i card.img "tabletop-companion_$1_arm64.deb" ::
}

boot() {
    timeout 3600 qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp "${CORES:-2}" -m 2048 -nic none -nographic -no-reboot \
        -kernel root/boot/vmlinuz-* -initrd root/boot/initrd.img-* -device virtio-rng-pci \
        -drive file=root.img,format=raw,if=virtio,cache=unsafe -drive file=card.img,format=raw,if=virtio,cache=unsafe \
        -append "root=/dev/vda rw quiet console=ttyAMA0 systemd.mask=serial-getty@ttyAMA0.service systemd.default_timeout_start_sec=600 stage=$1" \
        </dev/null | tee "$1.log" | grep --line-buffered -a CHECKED || true
    mtype -i card.img ::companion-install.txt
    grep -aq "STAGE PASSED" "$1.log" || { echo "The stage $1 failed: see $PWD/$1.log" && exit 1; }
}

(($#)) || set -- install upgrade broken
for stage; do
    case $stage in
    install) prepare && put_on_the_card 1 ;;
    upgrade) put_on_the_card 2 ;;
    broken)
        # It installs and imports, and then stops as it starts.
        sed -i 's/^        service.notify("READY=1")/        raise SystemExit("broken")/' package/opt/*/lib/*/companion/runtime/loop.py
        put_on_the_card 3
        ;;
    esac
    boot "$stage"
done
echo "The guest passed."
