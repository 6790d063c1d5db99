PYTHON ?= python3
BIN := .venv/bin
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run install test test-postgres faults bench lint lock

run: .venv/run.installed
	$(BIN)/python manage.py serve $(ARGS)

install: .venv/dev.installed

test: .venv/dev.installed
	$(BIN)/pytest --numprocesses 2 $(ARGS)

# The model and service tests again, on a PostgreSQL server of their own.
test-postgres: .venv/dev.installed
	$(BIN)/pytest --numprocesses 2 --ds tests.settings_postgres --reuse-db --only-orm tests/studio $(ARGS)

# 200 random kills, which take about a quarter of an hour.
faults: .venv/dev.installed
	$(BIN)/python -m tests.faults.kills $(ARGS)

# About ten minutes. ARGS="step burst" runs only those workloads, and ARGS=--help lists them.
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
	$(LOCK) requirements.txt requirements/builtin.txt requirements/cluster.txt requirements/dev.txt -o requirements/dev.lock
	$(LOCK) requirements.txt requirements/builtin.txt --constraint requirements/dev.lock -o requirements/run.lock
	$(LOCK) requirements/bench.txt --constraint requirements/dev.lock -o requirements/bench.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Ladder Studio needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# LangGraph is kept apart, so that the studio can never come to lean on it.
.venv-bench/installed: requirements/bench.lock | $(BIN)/python
	$(BIN)/python -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
