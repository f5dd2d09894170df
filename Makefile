PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --editable
# Workers that each start a pool of BLAS threads would only contend.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal -rs

.PHONY: demo test slow-tests lint floors frameworks solvers

demo: .venv/for-demo
	$(BIN)/derive run ols ridge tikhonov mle
	$(BIN)/python examples/diabetes.py

test: .venv/installed
	$(PYTEST) -m "not slow"

slow-tests: .venv/installed
	$(PYTEST) -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

floors:
	PYTHON=$(PYTHON) .ci/floors

frameworks: .venv/installed
	$(INSTALL) '.[frameworks]'

solvers: .venv/installed
	$(BIN)/python -m derive.library

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The diabetes data come with scikit-learn.
.venv/for-demo: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[sklearn]'
	touch $@

.venv/installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $@ .venv/for-demo
