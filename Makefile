# Each target first sets up .venv, with the versions pinned in constraints.txt.
PYTHON ?= python3
MINUTES ?= 5
ARGS ?=
OVERLAY ?= gke-gpu-learner
ACTORS ?= 13
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PROTOC := $(BIN)/python -m grpc_tools.protoc -Iinfra/stubs=proto/kosumi/v1 infra/stubs/selfplay.proto

.PHONY: train test test-quick bench install install-chess lint format stubs check-stubs settings check-wheel check-browser check-deploy check-image check-manual check-accelerators bench-gpu site

train: .venv/installed
	$(BIN)/kosumi train --minutes $(MINUTES) $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal $(ARGS)

test-quick: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal -m "not slow" $(ARGS)

bench: .venv/installed-dev
	@$(BIN)/python -m benchmarks.speed $(ARGS)

bench-gpu: .venv/installed-dev
	$(INSTALL) -e '.[cuda]'
	$(BIN)/python -m benchmarks.speed.accelerator $(ARGS)

site:
	@$(PYTHON) -m k8s.new_site "$(PROJECT)" "$(OVERLAY)" "$(ACTORS)" $(ARGS)

install: .venv/installed

install-chess: .venv/installed
	$(INSTALL) -e '.[chess]'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

stubs: .venv/installed-dev
	$(PROTOC) --python_out=. --pyi_out=. --grpc_python_out=.

check-stubs: .venv/installed-dev
	rm -rf build/stubs && mkdir -p build/stubs
	$(PROTOC) --python_out=build/stubs --pyi_out=build/stubs --grpc_python_out=build/stubs
	diff -r -x __init__.py -x __pycache__ build/stubs/infra/stubs infra/stubs

settings: .venv/installed-dev
	$(BIN)/python -m docs.settings_tables

check-wheel: .venv/installed-dev
	bash .ci/train-from-wheel $(BIN)/python

check-manual: .venv/installed-dev
	$(BIN)/pytest -q tests/manual $(ARGS)

check-browser: .venv/installed-dev
	PYTHON=$(BIN)/python bash .ci/check-browser $(ARGS)

check-deploy: .venv/installed-dev
	PYTHON=$(BIN)/python bash .ci/check-deploy $(ARGS)

check-image: .venv/installed-dev
	PYTHON=$(BIN)/python bash .ci/check-image $(ARGS)

check-accelerators: .venv/installed-dev build/cuda/installed
	PYTHONPATH=build/cuda TF_CPP_MIN_LOG_LEVEL=3 $(BIN)/python -m benchmarks.checks.accelerators $(ARGS)

# XLA's compiler for GPUs, without the gigabytes of libraries that running would need.
build/cuda/installed: constraints.txt | $(BIN)/pip
	$(INSTALL) --no-deps --upgrade --target build/cuda jax-cuda12-plugin jax-cuda12-pjrt nvidia-cuda-nvcc-cu12
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "The versions that make installs need Python 3.11 to 3.14. Try: make PYTHON=python3.14"; exit 2; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Kosumi into .venv. This takes about a minute, once."
	@$(INSTALL) -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Kosumi and its development tools into .venv."
	@$(INSTALL) -e '.[dev]'
	@touch $@ .venv/installed
