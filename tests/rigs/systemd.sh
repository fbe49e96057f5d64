#!/usr/bin/env bash
# The installer and the unit, under real systemd: tests/rigs/systemd.sh bookworm|trixie
# shellcheck source=tests/rigs/common.sh
. "$(dirname "$0")/common.sh"

fresh "$1"
boot "$1" under_systemd.py
