#!/usr/bin/env bash
# Runs the Arm wheels on Debian's own Arm Python and numpy, under emulation, and holds one photo of each game
# against this machine's reading. Needs a network, mmdebstrap and qemu-user-static. Usage: on_arm.sh PYTHON
# With LEARN=1, Arm learns the lessons too, which takes many minutes. Otherwise it gets this machine's cache.
set -euo pipefail
python=$1
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
COMPANION_MODELS=${COMPANION_MODELS:-$("$python" -c 'import sys; print(sys.prefix)')/share/tabletop-companion}
export PYTHONPATH=$checkout OPENBLAS_NUM_THREADS=1 COMPANION_MODELS

"$python" "$checkout/tests/appliance/on_arm.py" prepare "$scratch"
for system in bookworm:3.11:1.24.2 trixie:3.13:2.2.4; do
    IFS=: read -r suite version numpy <<<"$system"
    root=$scratch/$suite
    mmdebstrap --quiet --variant=extract --architectures=arm64 \
        --include=python3,python3-numpy,libopenblas0-pthread,libstdc++6 "$suite" "$root"
    "$python" -m pip install --quiet --no-warn-conflicts --target "$root/wheels" --only-binary=:all: --python-version "$version" \
        --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64 "numpy==$numpy" "$checkout"
    rm -r "$root"/wheels/numpy* # the installer keeps the system's
    # The packages are only unpacked, so nothing has chosen the BLAS or merged /lib.
    [[ -e $root/lib ]] || ln -s usr/lib "$root/lib"
    # A Pi 4's core. The default one has extensions that no Pi has, and that are very slow to emulate.
    env -u PYTHONPATH qemu-aarch64-static -cpu cortex-a72 -L "$root" \
        -E "PYTHONHOME=$root/usr" -E "PYTHONPATH=$root/wheels" \
        -E "LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu/openblas-pthread:$root/usr/lib/aarch64-linux-gnu" \
        "$root/usr/bin/python$version" "$checkout/tests/appliance/on_arm.py" compare "$scratch"
done
echo "Arm reads as this machine does."
