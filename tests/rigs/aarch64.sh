#!/usr/bin/env bash
# The wheel on an emulated Cortex-A72, a Pi 4's core, must decide as it does here. It shows no speed.
# shellcheck source=tests/rigs/common.sh
. "$(dirname "$0")/common.sh"

# Debian 12's own qemu crashes in LiteRT, so the emulator comes from trixie too.
extract() {
    [ -d "$RIGS/$1" ] || mmdebstrap --quiet --variant=extract "${@:2}" trixie "$RIGS/$1" "deb $MIRROR trixie main"
}
extract qemu --include=qemu-user
extract arm64 --arch=arm64 --include=python3,libstdc++6,tzdata
ln -sfn usr/lib "$RIGS/arm64/lib"

scratch=$(mktemp -d "$RIGS/run-XXXX")
trap 'rm -rf "$scratch"' EXIT
PYTHON=$PYTHON "$CHECKOUT/deploy/wheels.sh" "$RIGS/wheels-aarch64" trixie aarch64
for wheel in "$RIGS"/wheels-aarch64/*.whl; do "$PYTHON" -m zipfile -e "$wheel" "$scratch/site"; done

"$PYTHON" "$CHECKOUT/tests/rigs/on_aarch64.py" "$scratch" \
    "$RIGS/qemu/usr/bin/qemu-aarch64" -cpu cortex-a72 -L "$RIGS/arm64" \
    -E "PYTHONPATH=$scratch/site" "$RIGS/arm64/usr/bin/python3" -P
