PYTHON ?= python3
BIN := .venv/bin
DECLARED := requirements.txt requirements/builtin.txt requirements/cluster.txt
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run install test test-fast test-postgres faults bench lint lock check-lowest check-macos

run: .venv/run.installed
	$(BIN)/python manage.py serve $(ARGS)

install: .venv/dev.installed

# Twice as many processes as two cores need, since many tests wait for servers.
test: .venv/dev.installed node_modules/.package-lock.json
	$(BIN)/pytest --numprocesses 4 $(ARGS)

# Only the tests that need no server, command, browser or real model.
test-fast: .venv/dev.installed
	$(BIN)/pytest --numprocesses 2 --fast $(ARGS)

# The model and service tests again, on a PostgreSQL server of their own.
test-postgres: .venv/dev.installed
	$(BIN)/pytest --numprocesses 2 --ds tests.settings_postgres --reuse-db --only-orm tests/studio $(ARGS)

# 200 random kills, which take about a quarter of an hour.
faults: .venv/dev.installed
	$(BIN)/python -m tests.faults.kills $(ARGS)

# About half an hour. ARGS="step burst" runs only those workloads, and ARGS=--help lists them.
bench: .venv/dev.installed .venv-bench/installed
	$(BIN)/python -m tests.benchmarks $(ARGS)

lint: .venv/dev.installed node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx biome ci
	npx tsc

# Run it after changing requirements.txt or requirements/*.txt.
lock: .venv/dev.installed
	$(LOCK) $(DECLARED) requirements/dev.txt -o requirements/dev.lock
	$(LOCK) requirements.txt requirements/builtin.txt --constraint requirements/dev.lock -o requirements/run.lock
	$(LOCK) requirements/bench.txt -o requirements/bench.lock

# Tests the lowest version that each requirement allows, in a temporary environment. ARGS replaces the choice of tests.
check-lowest: .venv/dev.installed
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/uv venv --quiet --python $(BIN)/python "$$scratch"; \
	$(BIN)/uv pip compile --quiet --python "$$scratch" --resolution lowest-direct $(DECLARED) -o "$$scratch/lowest.txt"; \
	$(BIN)/uv pip install --quiet --python "$$scratch" -r "$$scratch/lowest.txt" -r requirements/dev.txt; \
	"$$scratch/bin/pytest" $(or $(ARGS),--numprocesses 2 --fast)

# Checks that every locked package has a wheel for macOS 14, so that installing needs no compiler.
check-macos: .venv/dev.installed
	set -e; for machine in aarch64 x86_64; do for python in 3.11 3.12 3.13; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile --quiet --only-binary :all: \
			--python-platform $$machine-apple-darwin --python-version $$python requirements/dev.lock >/dev/null; \
	done; done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Ladder Studio needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# LangGraph and Inspect AI have their own environment and versions, so that the studio cannot depend on them by accident.
.venv-bench/installed: requirements/bench.lock | $(BIN)/python
	$(BIN)/python -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
