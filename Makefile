# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint neo4j

demo: .venv/.base
	@$(BIN)/graphcf recommend examples/ratings.csv --user ada -n 5
	@echo
	@$(BIN)/graphcf explain examples/ratings.csv --user ada --item Solaris

test: .venv/.dev
	$(BIN)/pytest -q -n 2 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

neo4j: .venv/.base
	@$(BIN)/python -m tools.neo4j_server

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	@touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install -q -e ".[dev]"
	@touch $@
