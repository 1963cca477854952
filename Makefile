# Ray has no build for a newer Python than this file names.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin

.PHONY: demo test test-slow lint benchmarks

demo: .venv/dev
	$(BIN)/fewlabel demo

test: .venv/dev
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4

test-slow: .venv/dev
	$(BIN)/pytest -q -m slow

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/peers
	$(BIN)/python -m benchmarks $(ONLY)

.venv/dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group dev --editable ".[ray]"
	touch $@

.venv/peers: .venv/dev
	$(BIN)/python -m pip install --quiet --group peers
	touch $@
