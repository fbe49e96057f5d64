#!/usr/bin/env bash
# Gather edgeid and all that it needs, for `deploy/install.sh --wheels` on a Pi with no network.
set -euo pipefail

if [ $# -lt 2 ] || [ $# -gt 3 ] || [[ ! $2 =~ ^(bookworm|trixie)$ ]]; then
    echo "Usage: deploy/wheels.sh FOLDER bookworm|trixie [aarch64|x86_64]" >&2
    exit 2
fi
folder=$1 machine=${3:-aarch64} pip=("${PYTHON:-python3}" -m pip --quiet)

# Each system's Python, its C library, and the NumPy that its picamera2 was built for.
case $2 in
bookworm) python=3.11 glibc=36 numpy=1.24.2 ;;
trixie) python=3.13 glibc=41 numpy=2.2.4 ;;
esac
platforms=(--platform "manylinux2014_$machine")
for minor in $(seq 17 "$glibc"); do platforms+=(--platform "manylinux_2_${minor}_$machine"); done

mkdir -p "$folder"
rm -f "$folder"/edgeid-*.whl
"${pip[@]}" wheel --no-deps --wheel-dir "$folder" "$(dirname "$0")/.."
"${pip[@]}" download --dest "$folder" --only-binary :all: --python-version "$python" \
    "${platforms[@]}" "$folder"/edgeid-*.whl "numpy==$numpy"
echo "Copy $folder and this checkout to the Pi. There: sudo deploy/install.sh --wheels FOLDER"
