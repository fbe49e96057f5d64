PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-bookworm test-tflite-runtime test-install model \
	test-osdp test-mqtt test-web rig-picamera rig-systemd rig-aarch64

demo: $(VENV)/has-runtime
	$(BIN)/edgeid demo

test: $(VENV)/has-test
	$(BIN)/pytest -n auto $(TESTS)

lint: $(VENV)/has-lint $(VENV)/has-export
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/shellcheck --external-sources .ci/run deploy/*.sh tests/rigs/*.sh

# Raspberry Pi OS Bookworm holds NumPy at 1.24, which rules out later OpenCV releases.
test-bookworm:
	$(MAKE) test VENV=.venv-bookworm TESTS="--ignore=tests/export --ignore=tests/web/test_browser.py" \
		PINS="numpy==1.24.2 opencv-python-headless==4.11.0.86"

# tflite-runtime is LiteRT under its earlier name. It needs Python 3.11 and NumPy 1.
test-tflite-runtime:
	$(MAKE) .venv-tflite/has-test VENV=.venv-tflite \
		PINS="numpy==1.24.2 opencv-python-headless==4.11.0.86 tflite-runtime==2.14.0"
	.venv-tflite/bin/pip uninstall --quiet --yes ai-edge-litert
	.venv-tflite/bin/pytest -n auto tests/inference tests/modalities

# Run the demo outside the checkout, installed from a wheel and from the last commit.
test-install: $(VENV)/has-runtime
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir "$$scratch" .; \
	cd "$$scratch"; $(PYTHON) -m venv venv; \
	for source in edgeid-*.whl "git+file://$(CURDIR)"; do \
		venv/bin/pip install --quiet "$$source"; \
		venv/bin/edgeid demo; \
		venv/bin/pip uninstall --quiet --yes edgeid; \
	done

test-osdp:
	$(MAKE) test TESTS=tests/hardware/test_panel.py

test-mqtt:
	$(MAKE) test TESTS="tests/service/test_mqtt.py tests/sync"

test-web:
	$(MAKE) test TESTS=tests/web

# The rigs need root, mmdebstrap and systemd-container, on Debian 12.
rig-picamera rig-aarch64: rig-%: $(VENV)/has-runtime
	PYTHON=$(abspath $(BIN))/python tests/rigs/$*.sh

rig-systemd: $(VENV)/has-runtime
	PYTHON=$(abspath $(BIN))/python tests/rigs/systemd.sh bookworm
	PYTHON=$(abspath $(BIN))/python tests/rigs/systemd.sh trixie

model: $(VENV)/has-export
	$(BIN)/edgeid train --out build/palm

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable . $(PINS)
	@touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]" $(PINS)
	@touch $@
