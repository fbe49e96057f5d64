#!/usr/bin/env bash
# Install, upgrade or uninstall the edgeid service on 64-bit Raspberry Pi OS Bookworm or Trixie.
set -Eeuo pipefail
umask 022

CHECKOUT=$(cd "$(dirname "$0")/.." && pwd)
PREFIX=/opt/edgeid
DATA=/var/lib/edgeid
SNAPSHOT=/var/lib/edgeid-before-upgrade
SETTINGS=/etc/edgeid
UNITS=(edgeid.service edgeid-backup.service edgeid-backup.timer)
PYTHON=/usr/bin/python3

usage() {
    cat <<END
Usage: sudo deploy/install.sh [--wheels FOLDER]
       sudo deploy/install.sh --uninstall

  --wheels FOLDER  Use no network, but this folder from deploy/wheels.sh.
  --uninstall      Remove the service and the program. People, events and settings stay.
END
}

fail() {
    echo "Error: $*" >&2
    exit 1
}

check_system() {
    [ "$(id -u)" = 0 ] || fail "Run it with sudo."
    [ "$(getconf LONG_BIT)" = 64 ] || fail "edgeid needs a 64-bit system."
    [ -d /run/systemd/system ] || fail "systemd is not running."
    grep -Eq '^VERSION_CODENAME=(bookworm|trixie)$' /etc/os-release ||
        fail "This installer is for Bookworm and Trixie."
    exec 9>/run/edgeid-install.lock
    flock --nonblock 9 || fail "Another installation is under way."
}

is_pi() {
    grep -qs 'Raspberry Pi' /proc/device-tree/model
}

# picamera2 and lgpio come from apt, which keeps them matched to libcamera and the kernel.
system_packages() {
    local package wanted=(python3-venv) missing=()
    if is_pi; then wanted+=(python3-picamera2 python3-lgpio); fi
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null) == *'ok installed' ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    [ -z "$wheels" ] || fail "With no network, first install these packages: ${missing[*]}"
    apt-get update --quiet
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

# Each release is a whole environment of its own, so the running one is never touched.
build_release() {
    local pins=() source=("$CHECKOUT") numpy
    $PYTHON -m venv --system-site-packages "$release"
    # Another NumPy than apt's would break picamera2.
    if numpy=$($PYTHON -c 'import numpy; print(numpy.__version__)' 2>/dev/null); then
        pins+=("numpy==$numpy")
    fi
    if [ -n "$wheels" ]; then
        source=(--no-index --find-links "$wheels" "$wheels"/edgeid-*.whl)
    fi
    "$release/bin/pip" install --quiet --only-binary numpy,opencv-python-headless \
        "${source[@]}" "${pins[@]}"
    "$release/bin/python" -P -c 'import edge_runtime.service.watch'
    if is_pi; then "$release/bin/python" -c 'import picamera2'; fi
    cp -R "$CHECKOUT/systemd" "$release/"
}

prepare_state() {
    install -D -m 644 "$release/systemd/edgeid.sysusers" /etc/sysusers.d/edgeid.conf
    systemd-sysusers edgeid.conf
    install -d -m 700 -o edgeid -g edgeid "$DATA"
    install -d -m 750 -g edgeid "$SETTINGS"
    # A home that was in use before there was a service has these inside it.
    if [ -f "$DATA/store.key" ] && [ ! -e "$SETTINGS/store.key" ]; then
        chown -R edgeid:edgeid "$DATA"
        install -m 600 "$DATA/store.key" "$SETTINGS/"
        [ ! -f "$DATA/config.toml" ] || install -m 640 -g edgeid "$DATA/config.toml" "$SETTINGS/"
        sync
        rm -f "$DATA/store.key" "$DATA/config.toml"
    fi
    [ -e "$SETTINGS/config.toml" ] ||
        install -m 640 -g edgeid "$CHECKOUT/deploy/config.toml" "$SETTINGS/"
    [ -e "$DATA/store.db" ] || "$release/bin/python" -P - "$DATA" <<END
import pathlib, sys
from edge_runtime.store.database import Database
Database(pathlib.Path(sys.argv[1]), create=True).close()
END
}

switch_to() {
    local unit
    ln -sfn "$1" "$PREFIX/next"
    mv -T "$PREFIX/next" "$PREFIX/current"
    ln -sfn "$PREFIX/current/bin/edgeid" /usr/local/bin/edgeid
    for unit in "${UNITS[@]}"; do install -m 644 "$1/systemd/$unit" /etc/systemd/system/; done
    install -D -m 644 -t /etc/udev/rules.d "$1/systemd/60-edgeid.rules"
    if udevadm control --reload 2>/dev/null; then udevadm trigger -s gpio -s dma_heap; fi
    systemctl daemon-reload
    systemctl --quiet enable edgeid.service edgeid-backup.timer
}

start() {
    systemctl start edgeid.service edgeid-backup.timer
}

stop() {
    systemctl stop "${UNITS[@]}" 2>/dev/null || true
}

doctor() {
    "$PREFIX/current/bin/edgeid" doctor --home "$DATA" "$@"
}

take_snapshot() {
    cp -a "$DATA" "$SNAPSHOT.partial"
    sync
    mv -T "$SNAPSHOT.partial" "$SNAPSHOT"
}

# The copy takes the place of data that has been moved aside. Otherwise it goes, or people who are
# erased later would live on in it. This also mends whatever a power cut left.
settle_snapshot() {
    if [ -d "$SNAPSHOT" ] && [ ! -e "$DATA/store.db" ]; then
        rm -rf "$DATA"
        mv -T "$SNAPSHOT" "$DATA"
        sync
    fi
    rm -rf "$SNAPSHOT" "$SNAPSHOT.partial" "$SNAPSHOT.failed"
}

roll_back() {
    trap - ERR INT TERM HUP
    set +e
    if [ -n "$is_switching" ] && [ -n "$previous" ]; then
        journalctl --quiet --no-pager --lines 10 --unit edgeid.service >&2
        stop
        if [ -d "$SNAPSHOT" ]; then mv -T "$DATA" "$SNAPSHOT.failed"; fi
        settle_snapshot
        switch_to "$previous"
        start
        rm -rf "$release"
        fail "The upgrade failed. The earlier code, store and model are back in place."
    fi
    [ -n "$is_switching" ] && fail "The service did not start. See: journalctl -u edgeid"
    rm -rf "$release"
    fail "edgeid could not be installed. Whatever was running is untouched."
}

install_or_upgrade() {
    local checks=(store model)
    is_switching='' previous=$(readlink -e "$PREFIX/current" || true)
    settle_snapshot
    system_packages
    mkdir -p "$PREFIX/releases"
    release=$(mktemp -d "$PREFIX/releases/$(date +%F)-XXXX")
    chmod 755 "$release"
    trap '[ "$BASH_SUBSHELL" != 0 ] || roll_back' ERR INT TERM HUP
    echo "Building $release"
    build_release
    prepare_state
    sync
    if [ -n "$previous" ]; then
        # A camera that is unplugged is no reason to refuse an upgrade. One that stops working is.
        if doctor service camera >/dev/null; then checks+=(camera); fi
        is_switching=yes
        stop
        take_snapshot
    fi
    is_switching=yes
    switch_to "$release"
    start
    sleep 2 # for the camera's first frames
    "$release/bin/edgeid" status --home "$DATA" >/dev/null || [ $? = 1 ]
    doctor "${checks[@]}"
    trap - ERR INT TERM HUP
    settle_snapshot
    find "$PREFIX/releases" -mindepth 1 -maxdepth 1 ! -path "$release" -exec rm -rf {} +
    if [ -n "$previous" ]; then
        echo "Upgraded."
    else
        echo "Installed. Next: sudo systemctl stop edgeid && sudo edgeid setup"
    fi
}

uninstall() {
    stop
    systemctl --quiet disable edgeid.service edgeid-backup.timer 2>/dev/null || true
    rm -f "${UNITS[@]/#//etc/systemd/system/}" /etc/udev/rules.d/60-edgeid.rules /usr/local/bin/edgeid
    rm -rf "$PREFIX"
    systemctl daemon-reload
    echo "Uninstalled. The data is still in $DATA, and its key and settings are in $SETTINGS."
}

wheels='' action=install_or_upgrade
while [ $# -gt 0 ]; do
    case $1 in
    --wheels)
        compgen -G "${2:-}/edgeid-*.whl" >/dev/null || fail "--wheels takes deploy/wheels.sh's folder."
        wheels=$(realpath "$2")
        shift
        ;;
    --uninstall) action=uninstall ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
    shift
done
check_system
cd /
$action
