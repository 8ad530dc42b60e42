PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test docs benchmarks

demo: .venv/sparring.installed
	run=runs/demo-$$(date +%Y%m%d-%H%M%S) && $(BIN)/sparring train connect4 --out $$run && $(BIN)/sparring grade $$run

test: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

docs: .venv/docs.installed
	$(BIN)/python scripts/make_docs.py
	$(BIN)/mkdocs build

benchmarks: .venv/peers.installed
	$(BIN)/python benchmarks/all.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/sparring.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/%.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@
