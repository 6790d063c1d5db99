PYTHON ?= python3
BIN := .venv/bin
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run install test lint lock

run: .venv/run.installed
	$(BIN)/python manage.py serve $(ARGS)

install: .venv/dev.installed

test: .venv/dev.installed
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: .venv/dev.installed node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx biome ci
	npx tsc

# Needs uv. Run it after changing requirements.txt or requirements/*.txt.
lock:
	$(LOCK) requirements.txt requirements/builtin.txt requirements/cluster.txt requirements/dev.txt -o requirements/dev.lock
	$(LOCK) requirements.txt requirements/builtin.txt --constraint requirements/dev.lock -o requirements/run.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Ladder Studio needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
