PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint benchmark paper

demo: .venv/.demo
	$(BIN)/python examples/demo.py out/demo

test: .venv/.dev
	$(BIN)/python -m pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make benchmark DATA=folder [PARTS="accuracy speed"]
benchmark: .venv/.dev
	$(BIN)/python -m benchmarks "$(DATA)" $(PARTS)

# make paper DATA=folder
paper: .venv/.dev
	$(BIN)/python -m benchmarks.paper "$(DATA)"

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp file for each installed extra.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
