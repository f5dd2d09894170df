PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint floors frameworks solvers

demo: .venv/installed
	$(BIN)/derive run
	$(BIN)/python examples/diabetes.py

# Workers that each start a pool of BLAS threads would only contend.
test: .venv/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal -rs

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

floors:
	PYTHON=$(PYTHON) .ci/floors

frameworks: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[frameworks]'

solvers: .venv/installed
	$(BIN)/python -m derive.library

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
