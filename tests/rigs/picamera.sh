#!/usr/bin/env bash
# Real picamera2 on libcamera's virtual camera, fed real hands, inside the hardened unit.
# shellcheck source=tests/rigs/common.sh
. "$(dirname "$0")/common.sh"

hands=${EDGEID_DATA:?Set EDGEID_DATA to the folder of real data sets}/palm/casia-hands
fresh trixie
packages=$ROOT/usr/local/lib/python3.13/dist-packages
install=("$PYTHON" -m pip install --quiet --no-deps --target "$packages")
"${install[@]}" picamera2==0.3.38 PiDNG piexif videodev2 libarchive-c tqdm
"${install[@]}" --python-version 3.13 --only-binary :all: simplejpeg OpenEXR
cp -R "$hands"/00[1-4] "$WORK/"
boot trixie with_picamera.py
