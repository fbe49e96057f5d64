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

# boot RELEASE SCRIPT: run a script from this folder as root, under that system's own systemd and
# with no network. $WORK is its /mnt, which holds the checkout and its wheels.
boot() {
    local release=$1 script=$2
    mkdir -p "$WORK/edgeid"
    git -C "$CHECKOUT" ls-files -z --cached --others --exclude-standard |
        tar -C "$CHECKOUT" --null --files-from - --ignore-failed-read -c | tar -C "$WORK/edgeid" -x
    PYTHON=$PYTHON "$CHECKOUT/deploy/wheels.sh" "$RIGS/wheels-$release" "$release" "$(uname -m)"
    cat >"$WORK/run.sh" <<END
#!/bin/sh
python3 -u /mnt/edgeid/tests/rigs/$script >/mnt/log 2>&1 && touch /mnt/passed
journalctl --no-pager --unit edgeid >/mnt/journal
END
    chmod +x "$WORK/run.sh"
    timeout 900 systemd-nspawn --quiet --directory "$ROOT" --register=no --keep-unit \
        --private-network --bind "$WORK:/mnt" --bind-ro "$RIGS/wheels-$release:/wheels" \
        --boot --console=read-only -- systemd.run=/mnt/run.sh \
        systemd.run_success_action=poweroff systemd.run_failure_action=poweroff >"$WORK/console" 2>&1
    cat "$WORK/log"
    # nspawn's status is 0 whatever happened.
    [ -e "$WORK/passed" ] || { tail -n 40 "$WORK/journal" && return 1; }
}

# fresh RELEASE: a copy of that system in $ROOT, and an empty $WORK, both gone at the end.
fresh() {
    system "$1"
    SCRATCH=$(mktemp -d "$RIGS/run-XXXX")
    trap 'rm -rf "$SCRATCH"' EXIT
    ROOT=$SCRATCH/root WORK=$SCRATCH/work
    cp -a "$RIGS/$1" "$ROOT"
    mkdir "$WORK"
}
