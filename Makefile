PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/node_modules/.bin:$(PATH)
# Tests and benchmarks start hundreds of interpreters, which would each compile all that they import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: example check test dashboard postgres lint bench docs lock

# Counts the words of Python's standard library.
example: .venv/plain
	@$(BIN)/fanfold run examples/wordcount.py folder \
		--args "$$($(BIN)/python -c 'import json, sysconfig; print(json.dumps(sysconfig.get_path("stdlib")))')"

# What needs no emulator, browser or server, and so takes about two minutes.
QUICK := $(addprefix tests/,api behaviour contract core format managers sdk sources \
	simulation costs/test_scheduler.py docs/test_pages.py)
check: lint
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile -k "not moto and not aws" $(QUICK)

test: .venv/dev
	$(MAKE) --jobs 2 lint dashboard
	$(MAKE) postgres
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Checks that the built dashboard is current, and installs what the browser and CDK tests need.
dashboard: .venv/dev node_modules/.installed
	$(MAKE) -C dashboard check browser

# Installs the server for the Postgres example's tests. apt allows one install at a time, so this
# does not run beside the browser's.
postgres: .venv/dev
	$(BIN)/python -m tests.examples.postgres

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev
	$(BIN)/python -m benchmarks

docs: .venv/dev
	$(BIN)/python -m tests.docs.diagram
	$(BIN)/python -m tests.docs.reference

# Pins what pyproject.toml asks for. Versions only, so that any package index serves.
lock:
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements-dev.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt --editable .
	@touch $@

.venv/dev: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements-dev.txt --editable .
	@touch $@ .venv/plain

node_modules/.installed: package.json package-lock.json
	npm ci --no-audit --no-fund
	@touch $@
