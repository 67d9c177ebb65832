#!/usr/bin/env bash
# Runs the demo, teaching, reading and the page on Windows' Python and wheels, under Wine.
# Needs a network, wine and micromamba. Usage: under_wine.sh PYTHON WORK_FOLDER
set -euo pipefail
python=$(realpath -s "$1")
checkout=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$2" && cd "$2"
export WINEPREFIX=$PWD/wine WINEDEBUG=-all OPENBLAS_NUM_THREADS=1 WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n,b"
COMPANION_MODELS=Z:$("$python" -c 'import sys; print(sys.prefix)')/share/tabletop-companion
export COMPANION_MODELS WINEPATH="Z:$PWD/python;Z:$PWD/python/Library/bin"

[[ -e python/python.exe ]] || micromamba create -q -y -p "$PWD/python" --platform win-64 -c conda-forge python=3.11
rm -rf wheels
# Wine 8 lacks functions that numpy 2 and newer Rust wheels call.
older=('numpy<2' pydantic==2.7.0 typer==0.16.0 safetensors==0.4.3 cryptography==42.0.5)
# pip judges markers by this machine, so Windows' own two are named.
"$python" -m pip install --quiet --no-warn-conflicts --no-compile --target wheels --only-binary=:all: --platform win_amd64 \
    --python-version 3.11 "${older[@]}" colorama tzdata "$checkout"
PYTHONPATH=Z:$PWD/wheels wine python/python.exe "$checkout/tests/appliance/under_wine.py" </dev/null 2>&1 | cat
