# Each target sets up what it needs in .venv.
PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin

.PHONY: demo test lint reference neo4j

demo: .venv/.base
	@$(BIN)/graphcf recommend examples/ratings.csv --user ada -n 5
	@echo
	@$(BIN)/graphcf explain examples/ratings.csv --user ada --item Solaris

test: .venv/.dev
	$(BIN)/pytest -q -n $(WORKERS) --dist loadgroup $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: .venv/.dev
	$(BIN)/python -m tools.reference build/reference

neo4j: .venv/.base
	@$(BIN)/python -m tools.neo4j_server

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	@touch $@

# Without npm, the two tests that need its packages skip.
.venv/.dev: .venv/.base
	$(BIN)/pip install -q -e ".[dev]"
	-npm install --silent --no-save --prefix .venv axe-core neo4j-driver
	@touch $@
