PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/.runtime
	$(BIN)/armwise simulate --arms 0.1,0.1,0.48,0.5 --report report.html

test: .venv/.dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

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
