PYTHON ?= python3
BIN := .venv/bin

# The tests start hundreds of processes, and with this set each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo check test soak bench lint

demo: .venv/installed
	@$(BIN)/docferry demo

check: lint
	$(BIN)/pytest --numprocesses 2 tests/unit

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3

soak: .venv/installed-dev
	DOCFERRY_SOAK_ROUNDS=200 $(BIN)/pytest --timeout 0 --capture no tests/integration/sync/test_soak.py

bench: .venv/installed-dev
	DOCFERRY_HOME=.cache/home $(BIN)/python -m benchmarks $(CASES)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy examples/zip_connector/docferry_zip.py
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml examples/zip_connector/pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]' --editable examples/zip_connector
	@touch $@ .venv/installed
