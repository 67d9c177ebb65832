PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
export OPENBLAS_NUM_THREADS = 1

.PHONY: demo practice test test-slow test-long test-piper test-oldest test-install test-arm test-guest test-phone test-wine package lint wheels bench messages

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable . $(PINS)
	$(BIN)/python -m companion.vision.core.backbone
	touch $@

# picamera2 is only there for its signatures; its own dependencies need a Pi.
$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[dev]' $(PINS)
	$(BIN)/pip install --quiet --no-deps $(or $(PICAMERA2),picamera2)
	touch $@

demo: $(VENV)/installed
	$(BIN)/companion demo --seed 5 --draw demo-pictures

practice: $(VENV)/installed
	$(BIN)/companion play --camera practice

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadgroup -m 'not slow and not long' $(TESTS)

test-slow: $(VENV)/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadgroup -m 'slow and not long' $(TESTS)

test-long: $(VENV)/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadgroup -m long $(TESTS)

# The lowest version that we allow of every dependency, and Bookworm's picamera2.
LOWEST = $(shell sed -n '/^dependencies/,/^]/s/^ *"\([^>]*\)>=\([^,"]*\).*/\1==\2/p' pyproject.toml)
test-oldest:
	$(MAKE) test VENV=.venv-oldest PINS="$(LOWEST)" PICAMERA2=picamera2==0.3.31

test-install:
	tests/appliance/in_debian.sh

test-arm: $(VENV)/installed
	tests/appliance/on_arm.sh $(BIN)/python

test-guest: package
	tests/appliance/guest/run.sh build/card build/guest

TRIALS ?= ../shared/trials
test-phone: $(VENV)/installed-dev
	for game in flash ambulance cat; do $(BIN)/python $(TRIALS)/trial film $$game 2 --pace lively --out build/films; done
	$(BIN)/python tests/appliance/film_by_phone.py $(TRIALS) build/films/*

test-wine: $(VENV)/installed
	tests/appliance/under_wine.sh $(BIN)/python build/wine

# LOCK=1 chooses the newest wheels anew.
package: $(VENV)/installed
	hardware/package/build.sh $(BIN)/python build/card

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	shellcheck -x .ci/* hardware/*.sh hardware/package/*.sh hardware/package/prerm hardware/package/postinst tests/appliance/*.sh tests/appliance/guest/*.sh

# Fails unless every dependency has a wheel for a 64-bit Pi, on Bookworm and on Trixie.
wheels: $(VENV)/installed
	for pair in 3.11:1.24.2 3.13:2.2.4; do \
	  $(BIN)/pip download --quiet -d build/wheels --only-binary=:all: --platform manylinux_2_28_aarch64 \
	    --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64 --python-version $${pair%:*} numpy==$${pair#*:} . || exit 1; \
	done

bench: $(VENV)/installed
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.presses

messages: $(VENV)/installed
	$(BIN)/python -m companion.locale

# Piper is under the GPL, so it gets an environment of its own.
PIPER_VOICE = en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx
test-piper: $(VENV)/installed-dev
	$(PYTHON) -m venv build/piper
	build/piper/bin/pip install --quiet piper-tts huggingface_hub
	build/piper/bin/hf download --quiet --local-dir build/voices rhasspy/piper-voices $(PIPER_VOICE) $(PIPER_VOICE).json
	PATH=build/piper/bin:$$PATH PIPER_VOICES=build/voices/$(dir $(PIPER_VOICE)) $(BIN)/pytest -q tests/announce -k real_piper
