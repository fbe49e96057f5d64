# shellcheck shell=bash
# What the rigs share. They need root on a Debian 12 host, and keep their systems in build/rigs.
set -euo pipefail

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
RIGS=${RIGS:-$CHECKOUT/build/rigs}
PYTHON=${PYTHON:-$CHECKOUT/.venv/bin/python}
MIRROR=${MIRROR:-http://deb.debian.org/debian}
export ORT_DISABLE_TELEMETRY=1
mkdir -p "$RIGS"

# system RELEASE: a bootable Debian with the Python packages that Raspberry Pi OS has.
system() {
    local release=$1 sources=("deb $MIRROR $1 main")
    local packages=python3-venv,python3-numpy,python3-pil,systemd-sysv,dbus,udev,procps,sudo,tzdata
    if [ "$release" = trixie ]; then
        packages+=,python3-libcamera/trixie-backports,libcamera-ipa/trixie-backports
        packages+=,python3-prctl,python3-av,python3-jsonschema
        sources+=("deb $MIRROR trixie-backports main")
    fi
    [ -d "$RIGS/$release" ] && return
    rm -rf "$RIGS/partial"
    mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io --include="$packages" \
        "$release" "$RIGS/partial" "${sources[@]}"
    mv "$RIGS/partial" "$RIGS/$release"
}
