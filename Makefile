PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo bytecode test test-all test-lowest lint docs benchmark

demo: .venv/.runtime
	$(BIN)/armwise simulate --arms 0.1,0.1,0.48,0.5 --report report.html

# A file's tests share compiled kernels, so they go to one worker. The workers fill the cores without BLAS's threads.
PYTEST = OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

test: .venv/.dev bytecode
	$(PYTEST) -m 'not study'

test-all: .venv/.studies bytecode
	$(PYTEST)

# Where PYTHONDONTWRITEBYTECODE is set, each process that a test starts would parse the source anew.
bytecode: | $(BIN)/python
	$(BIN)/python -m compileall -q src

# A quick pass over each library that armwise leans on, at the oldest version that pyproject.toml allows.
LOWEST_TESTS := tests/test_command_line.py tests/kernels tests/report tests/tables tests/analysis/test_outputs.py \
	tests/annealing/test_minimize.py tests/annealing/test_tour_tables.py tests/evaluation/test_reading.py \
	tests/policies/test_own_policy.py tests/service/test_api.py tests/service/test_start.py \
	tests/service/test_connections.py

test-lowest: .venv/.lowest bytecode
	OPENBLAS_NUM_THREADS=1 .venv/lowest/bin/pytest -n auto --dist loadfile -m 'not study' $(LOWEST_TESTS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/mkdocs build --strict

# SMPyBandits needs old versions of NumPy and SciPy, so it gets an environment of its own.
benchmark: .venv/.dev
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(PYTHON) -m venv .venv/smpybandits
	.venv/smpybandits/bin/python -m pip install --quiet SMPyBandits 'scipy<1.14' 'numpy<2' tqdm setuptools
	SMPYBANDITS_PYTHON=.venv/smpybandits/bin/python $(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

.venv/.studies: .venv/.dev
	$(BIN)/python -m pip install --quiet --editable '.[studies]'
	touch $@

.venv/.lowest: pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv --clear .venv/lowest
	sed -nE '/^dependencies/,/^]/s/^ *"([a-z0-9-]+)[^>"]*>=([0-9.]+).*/\1==\2/p' pyproject.toml > .venv/lowest/pins.txt
	.venv/lowest/bin/python -m pip install --quiet --constraint .venv/lowest/pins.txt --editable '.[test]'
	touch $@
